# @package _global_
# The time and memory of one untuned fit of each kind of method, on any dataset=
defaults:
  - override /dataset: lastfm
  - override /methods:
      - popularity
      - amazon
      - cosine_100
      - absorbing
      - spectral_a
      - spectral_b
      - kernel_exponential
      - kernel_stochastic
      - ease
      - rp3beta
      - pure_svd
      - item_knn
      - pagerank
      - ials
      - gf_cf
      - learned

study: bench.studies.ranking.Ranking
repeats: 1
split: {validation: 200, test: 500}
methods:
  absorbing: {alpha: 0.5, beta: 10}
  spectral_a: {rank: 16}
  spectral_b: {rank: 16}
  kernel_exponential: {k: full, alpha: 1}
  kernel_stochastic: {alpha: 0.3}
  ease: {ridge: 100, exact_up_to: 3000}
  rp3beta: {neighbours: 50, alpha: 1, beta: 0.3}
  pure_svd: {rank: 16}
  item_knn: {neighbours: 50, shrink: 10}
  pagerank: {damping: 0.6}
  ials: {confidence: 10, ridge: 25, factors: 64, iterations: 4}
  gf_cf: {rank: 16, ideal: 0.3}
  learned: {filters: false}  # as on large data, so that two sizes run the same method
