# `cosine` times a tuned power of utility
cosine_utility:
  _target_: bench.methods.utility.Utility
  method:
    _target_: bench.methods.cosine.Cosine
