# User-based cosine with N = 100
cosine_100:
  _target_: bench.methods.cosine.Cosine
  neighbours: 100
