# @package _global_
# What ranking for utility gains in R_p and costs in plain recall; only the power varies
defaults:
  - override /dataset: nips
  - override /methods: [learned]

study: bench.studies.ranking.Ranking
methods:
  ease_0: &ease
    _target_: bench.methods.utility.Utility
    method: {_target_: bench.methods.ease.Ease, ridge: 100}
    power: 0
    label: EASE + utility^0
  ease_half: {<<: *ease, power: 0.5, label: EASE + utility^0.5}
  ease_1: {<<: *ease, power: 1, label: EASE + utility^1}
  ease_2: {<<: *ease, power: 2, label: EASE + utility^2}
  ease_4: {<<: *ease, power: 4, label: EASE + utility^4}
  cosine_0: &cosine
    _target_: bench.methods.utility.Utility
    method: {_target_: bench.methods.cosine.Cosine, neighbours: 50}
    power: 0
    label: Cosine-50 + utility^0
  cosine_half: {<<: *cosine, power: 0.5, label: Cosine-50 + utility^0.5}
  cosine_1: {<<: *cosine, power: 1, label: Cosine-50 + utility^1}
  cosine_2: {<<: *cosine, power: 2, label: Cosine-50 + utility^2}
  cosine_4: {<<: *cosine, power: 4, label: Cosine-50 + utility^4}
  absorbing_0: &absorbing
    _target_: bench.methods.utility.Utility
    method: {_target_: bench.methods.absorbing.Absorbing, alpha: 0.5, beta: 10}
    power: 0
    label: Absorbing-3 + utility^0
  absorbing_half: {<<: *absorbing, power: 0.5, label: Absorbing-3 + utility^0.5}
  absorbing_1: {<<: *absorbing, power: 1, label: Absorbing-3 + utility^1}
  absorbing_2: {<<: *absorbing, power: 2, label: Absorbing-3 + utility^2}
  absorbing_4: {<<: *absorbing, power: 4, label: Absorbing-3 + utility^4}
