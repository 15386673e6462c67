# @package _global_
# Word counts as weights
methods:
  amazon: &reading {counts: true}
  cosine_1: *reading
  cosine_10: *reading
  cosine_100: *reading
  cosine_1000: *reading
  cosine_all: *reading
  absorbing: *reading
  spectral_a: *reading
  spectral_b: *reading
