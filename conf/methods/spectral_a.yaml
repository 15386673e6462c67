# Spectral co-clustering of ownership
spectral_a:
  _target_: bench.methods.spectral.Spectral
