# @package _global_
# The methods of both papers, today's baselines and Learned, tuned alike, on any dataset=
defaults:
  - override /dataset: lastfm
  - override /methods:
      - popularity
      - amazon
      - cosine_10
      - cosine_100
      - cosine
      - absorbing
      - unbiased
      - spectral_a
      - spectral_b
      - kernel_exponential
      - kernel_stochastic
      # The leaderboard. Learned ranks for utility, so every baseline beside it may too.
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
most_minutes: 30
