# Each setting, its default and its range are declared once, in the dataclass that `study` or `_target_` names.
defaults:
  - _self_
  - dataset: null
  - methods: []
  - experiment: gaming_small
  - reading: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

hydra:  # runs make their own folders
  output_subdir: null
  run:
    dir: .
  job:
    name: walkbench
