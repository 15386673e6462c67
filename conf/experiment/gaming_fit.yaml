# @package _global_
# Fit the synthetic gaming data to seven of Singh's figures, and check it on fresh seeds (a few minutes)
defaults:
  - override /dataset: gaming_small

study: bench.studies.gaming_fit.GamingFit
dataset:
  seed: 1  # the gallery's seed, 0, stays unseen
