# @package _global_
# The walk against Amazon and Cosine-100; sweep it with -m dataset.homophily=0,0.2,0.4
defaults:
  - override /dataset: gaming_large
  - override /methods: [popularity, amazon, cosine_100, absorbing, unbiased]

study: bench.studies.ranking.Ranking
dataset:
  users: 100000
