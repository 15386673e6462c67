# @package _global_
# Singh's Table 2 and Figure 3, on 900,000 synthetic users, with the rows that the authors could not compute
defaults:
  - override /dataset: gaming_large
  - override /methods:
      [popularity, amazon, cosine_1, cosine_10, cosine_100, cosine_1000, absorbing, unbiased, spectral_a, spectral_b]

study: bench.studies.ranking.Ranking
second_reading: {utility: links}  # as evidently computed
split: {validation: 2500, test: 2500}
methods:
  spectral_a: {rank: 435}
  spectral_b: {rank: 435}
