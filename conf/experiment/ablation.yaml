# @package _global_
# Learned, less one of its parts at a time
defaults:
  - override /dataset: nips
  - override /methods: [learned]

study: bench.studies.ranking.Ranking
methods:
  no_social: {_target_: bench.methods.learned.Learned, social: false, label: No social links}
  no_jumps: {_target_: bench.methods.learned.Learned, jumps: false, label: No jumps to similar users}
  no_item_steps: {_target_: bench.methods.learned.Learned, item_steps: false, label: No steps through items}
  no_ridge: {_target_: bench.methods.learned.Learned, ridge: false, label: No linear model}
  no_filters: {_target_: bench.methods.learned.Learned, filters: false, label: No graph filters}
  no_walkers: {_target_: bench.methods.learned.Learned, walkers: 0, label: No learned transitions}
  no_hidden: {_target_: bench.methods.learned.Learned, hidden: 0, label: One blend for everyone}
  untrained: {_target_: bench.methods.learned.Learned, updates: 0, label: No training}
