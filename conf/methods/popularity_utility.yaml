# `popularity` times a tuned power of utility
popularity_utility:
  _target_: bench.methods.utility.Utility
  method:
    _target_: bench.methods.popularity.Popularity
