# @package _global_
# Every method, tuned alike, on any dataset=
defaults:
  - override /dataset: lastfm
  - override /methods:
      - popularity
      - amazon
      - cosine_10
      - cosine_100
      - cosine
      - absorbing
      - spectral_a
      - spectral_b

study: bench.studies.ranking.Ranking
