# @package _global_
# Kunegis's kernels on ratings: RMSE and nDCG against k
defaults:
  - override /dataset: movielens

study: bench.studies.kernels_ratings.KernelsRatings
repeats: 5
