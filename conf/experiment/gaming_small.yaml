# @package _global_
# Singh's Table 1 and Figure 2, on synthetic data (the default)
defaults:
  - override /dataset: gaming_small
  - override /methods:
      [popularity, amazon, cosine_1, cosine_10, cosine_100, cosine_1000, absorbing_1, absorbing, spectral_a, spectral_b]

study: bench.studies.ranking.Ranking
second_reading: {utility: links}  # as evidently computed
methods:
  absorbing: {hops: 7}
  spectral_a: {rank: 435}
  spectral_b: {rank: 435}
