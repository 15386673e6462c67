# Spectral co-clustering of friends' ownership
spectral_b:
  _target_: bench.methods.spectral.Spectral
  matrix: UtG
