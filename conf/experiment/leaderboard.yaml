# @package _global_
# Learned against every baseline, each tuned together with a power of utility
defaults:
  - override /dataset: lastfm
  - override /methods:
      - popularity_utility
      - amazon_utility
      - cosine_utility
      - absorbing_utility
      - ease_utility
      - rp3beta_utility
      - pure_svd_utility
      - item_knn_utility
      - pagerank_utility
      - ials_utility
      - best_route
      - linear_blend
      - learned

study: bench.studies.ranking.Ranking
