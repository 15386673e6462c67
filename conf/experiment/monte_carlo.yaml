# @package _global_
# The simulated walk's error and time against the number of walks
defaults:
  - override /dataset: gaming_large

study: bench.studies.walk_scaling.MonteCarloError
