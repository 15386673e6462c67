# @package _global_
# Spectral methods by dot product
methods:
  spectral_a: &reading {distance: dot}
  spectral_b: *reading
