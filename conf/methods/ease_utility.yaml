# `ease` times a tuned power of utility
ease_utility:
  _target_: bench.methods.utility.Utility
  method:
    _target_: bench.methods.ease.Ease
