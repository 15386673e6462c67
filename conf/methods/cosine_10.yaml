# User-based cosine with N = 10
cosine_10:
  _target_: bench.methods.cosine.Cosine
  neighbours: 10
