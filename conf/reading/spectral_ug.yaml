# @package _global_
# Spectral-B on UG
methods:
  spectral_b: {matrix: UG}
