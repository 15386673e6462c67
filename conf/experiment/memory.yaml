# @package _global_
# Each estimate of memory against what the job then takes, on synthetic data
study: bench.studies.memory.Memory
