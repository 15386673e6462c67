# @package _global_
# Spectral methods by cosine distance
methods:
  spectral_a: &reading {distance: cosine}
  spectral_b: *reading
