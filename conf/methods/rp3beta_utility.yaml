# `rp3beta` times a tuned power of utility
rp3beta_utility:
  _target_: bench.methods.utility.Utility
  method:
    _target_: bench.methods.rp3beta.Rp3Beta
    beta: [0, 0.3]  # the power of utility does the work of a larger β
