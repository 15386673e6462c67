# `amazon` times a tuned power of utility
amazon_utility:
  _target_: bench.methods.utility.Utility
  method:
    _target_: bench.methods.amazon.Amazon
