# PureSVD: a truncated SVD of ownership
pure_svd:
  _target_: bench.methods.pure_svd.PureSvd
