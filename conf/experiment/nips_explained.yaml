# @package _global_
# What Table 3's authors computed: which utility, how much one split varies, and why the cosine rows are low
defaults:
  - override /dataset: nips
  - override /methods:
      [popularity, cosine_1, cosine_10, cosine_100, cosine_1000, cosine_all, absorbing, spectral_a, spectral_b]

study: bench.studies.explained.Explained
repeats: 12
split: {validation: 1000, test: 1000}
evaluation: {metrics: [r_population, r_user], cutoffs: [20]}
second_reading: {utility: links, ties: index}
methods:
  absorbing: {hops: 10, alpha: 0.475, beta: 10}  # the paper's own
  spectral_a: {rank: 1000}
  spectral_b: {rank: 1000}
