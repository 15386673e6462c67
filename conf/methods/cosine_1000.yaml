# User-based cosine with N = 1000
cosine_1000:
  _target_: bench.methods.cosine.Cosine
  neighbours: 1000
