# User-based cosine over all users
cosine_all:
  _target_: bench.methods.cosine.Cosine
  neighbours: all
