# @package _global_
# Spectral methods without scaling
methods:
  spectral_a: &reading {scaling: false}
  spectral_b: *reading
