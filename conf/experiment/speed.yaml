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
targets:  # a job's last input is a shape that its code was not tuned to, with the general target of 2
  walk: {nips: 6, youtube: 6, gaming_large: 6, lastfm: 2}
  top_10: {gaming_large: 5, lastfm: 2}
  tuning: {nips: 6, youtube: 6, filmtrust: 2}
  cosine: {nips: 2, youtube: 2, gaming_large: 5, lastfm: 2}
  amazon: {nips: 2, youtube: 2, gaming_large: 2, lastfm: 2}
  spectral: {nips: 1, gaming_small: 1}  # both sides are one LAPACK call
  eigenpairs: {slashdot: 5, bitcoin: 2}
  neighbours: {movielens: 2, filmtrust: 2}
  item_knn: {gowalla: 2, yelp_social: 2}
  polynomial: {gowalla: 3}
  ease: {douban_book: 2}
  light_gcn: {douban_book: 2}
  whole: {lastfm: 3}
  tuned: {douban_book: 3}
