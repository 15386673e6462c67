# `absorbing` times a tuned power of utility
absorbing_utility:
  _target_: bench.methods.utility.Utility
  method:
    _target_: bench.methods.absorbing.Absorbing
    alpha: [0.05, 0.3, 0.6, 0.9, 0.99]
    beta: [0, 5, 15, 50, 150]
