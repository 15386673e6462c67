# User-based cosine, with the number of neighbours tuned
cosine:
  _target_: bench.methods.cosine.Cosine
