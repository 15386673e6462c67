# `ials` times a tuned power of utility
ials_utility:
  _target_: bench.methods.utility.Utility
  method:
    _target_: bench.methods.ials.Ials
