# @package _global_
# The top n=10 items for users=[a,b] or for everyone, with the walk's reasons
defaults:
  - override /dataset: gaming_small
  - override /methods: [absorbing]

study: bench.studies.recommend.Recommend
