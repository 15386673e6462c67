# @package _global_
# Learned against every baseline, each tuned together with a power of utility
defaults:
  - override /dataset: nips
  - override /methods: [learned]

study: bench.studies.ranking.Ranking
methods:
  pagerank:
    _target_: bench.methods.utility.Utility
    method:
      _target_: bench.methods.pagerank.PageRank
  ease:
    _target_: bench.methods.utility.Utility
    method:
      _target_: bench.methods.ease.Ease
  ials:
    _target_: bench.methods.utility.Utility
    method:
      _target_: bench.methods.ials.Ials
      ridge: [25, 125]
  rp3beta:
    _target_: bench.methods.utility.Utility
    method:
      _target_: bench.methods.rp3beta.Rp3Beta
      beta: [0, 0.3]
  item_knn:
    _target_: bench.methods.utility.Utility
    method:
      _target_: bench.methods.item_knn.ItemKnn
  pure_svd:
    _target_: bench.methods.utility.Utility
    method:
      _target_: bench.methods.pure_svd.PureSvd
  absorbing:
    _target_: bench.methods.utility.Utility
    method:
      _target_: bench.methods.absorbing.Absorbing
      alpha: [0.05, 0.3, 0.6, 0.9, 0.99]
      beta: [0, 5, 15, 50]
  cosine:
    _target_: bench.methods.utility.Utility
    method:
      _target_: bench.methods.cosine.Cosine
  amazon:
    _target_: bench.methods.utility.Utility
    method:
      _target_: bench.methods.amazon.Amazon
  popularity:
    _target_: bench.methods.utility.Utility
    method:
      _target_: bench.methods.popularity.Popularity
