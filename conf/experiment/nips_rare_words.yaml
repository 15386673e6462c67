# @package _global_
# Figure 4 with 60,000 test links, enough to judge the rarest words
defaults:
  - override /dataset: nips
  - override /methods: [cosine_1, cosine_10, cosine_100, cosine_1000, cosine_all, absorbing, unbiased]

study: bench.studies.ranking.Ranking
second_reading: {utility: links, ties: index}  # as evidently computed
repeats: 20
split: {validation: 1000, test: 3000}
methods:
  absorbing: {hops: 10}
