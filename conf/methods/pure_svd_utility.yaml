# `pure_svd` times a tuned power of utility
pure_svd_utility:
  _target_: bench.methods.utility.Utility
  method:
    _target_: bench.methods.pure_svd.PureSvd
