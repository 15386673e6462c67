# @package _global_
# Timings beside SciPy, LensKit, Cornac and others (run it with `make speed`)
defaults:
  - /dataset@inputs.nips: nips
  - /dataset@inputs.youtube: youtube
  - /dataset@inputs.lastfm: lastfm
  - /dataset@inputs.filmtrust: filmtrust
  - /dataset@inputs.gaming_small: gaming_small
  - /dataset@inputs.gaming_large: gaming_large
  - /dataset@inputs.slashdot: slashdot
  - /dataset@inputs.bitcoin: bitcoin
  - /dataset@inputs.movielens: movielens
  - /dataset@inputs.gowalla: gowalla
  - /dataset@inputs.douban_book: douban_book
  - /dataset@inputs.yelp_social: yelp_social
  - _self_

study: bench.studies.speed.Speed
races:  # each job's inputs; the last of several is a shape that its code was not tuned to
  tuned: [douban_book]  # first, while there is memory for the peers' EASE
  whole: [lastfm]
  walk: [nips, youtube, gaming_large, lastfm]
  top_10: [gaming_large, lastfm]
  tuning: [nips, youtube, filmtrust]
  cosine: [nips, youtube, gaming_large, lastfm]
  amazon: [nips, youtube, gaming_large, lastfm]
  spectral: [nips, gaming_small]
  eigenpairs: [slashdot, bitcoin]
  neighbours: [movielens, filmtrust]
  item_knn: [gowalla, yelp_social]
  polynomial: [gowalla]
  ease: [douban_book]
  ials: [gowalla, yelp_social]
  light_gcn: [douban_book]
