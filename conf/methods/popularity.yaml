# The most-owned items
popularity:
  _target_: bench.methods.popularity.Popularity
