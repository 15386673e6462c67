# @package _global_
# The generator's statistics beside the paper's
defaults:
  - override /dataset: gaming_small

study: bench.studies.gaming_statistics.GamingStatistics
