# @package _global_
# Today's methods under the field's protocol, on any dataset=; a published split is used where there is one
defaults:
  - override /dataset: lastfm
  - override /methods:
      - popularity
      - cosine
      - absorbing
      - item_knn
      - rp3beta
      - pagerank
      - pure_svd
      - ease
      - ials
      - gf_cf
      - bspm
      - cheby_cf
      - cheby_cf_friends
      - learned

study: bench.studies.ranking.Ranking
protocol: standard
repeats: 1
most_minutes: 30
