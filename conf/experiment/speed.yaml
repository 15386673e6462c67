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
  - _self_

study: bench.studies.speed.Speed
targets:  # a job's last input is a shape that its code was not tuned to, with the general target of 2
  walk: {nips: 6, youtube: 6, gaming_large: 6, lastfm: 2}
  top_10: {gaming_large: 5, lastfm: 2}
  tuning: {nips: 20, youtube: 20, filmtrust: 2}
  cosine: {nips: 2, youtube: 2, gaming_large: 5, lastfm: 2}
  amazon: {nips: 2, youtube: 2, gaming_large: 2, lastfm: 2}
  spectral: {nips: 3, gaming_small: 3}
  eigenpairs: {slashdot: 5, bitcoin: 2}
  neighbours: {movielens: 20, filmtrust: 2}
  whole: {lastfm: 3}
