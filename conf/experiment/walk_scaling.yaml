# @package _global_
# The walk's time and memory from 10,000 to 10 million users (needs 16 GB)
study: bench.studies.walk_scaling.WalkScaling
