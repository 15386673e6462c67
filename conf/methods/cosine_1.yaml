# User-based cosine with N = 1
cosine_1:
  _target_: bench.methods.cosine.Cosine
  neighbours: 1
