# @package _global_
# Singh's Table 3 and Figure 4, on the NIPS corpus
defaults:
  - override /dataset: nips
  - override /methods:
      [popularity, amazon, cosine_1, cosine_10, cosine_100, cosine_1000, cosine_all, absorbing, spectral_a, spectral_b]

study: bench.studies.ranking.Ranking
second_reading: {utility: links, ties: index}  # as evidently computed
split: {validation: 1000, test: 1000}
methods:
  absorbing: {hops: 10}
  spectral_a: {rank: 1000}
  spectral_b: {rank: 1000}
