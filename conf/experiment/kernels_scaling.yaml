# @package _global_
# Time and memory of the kernels' decompositions, against k and graph size
defaults:
  - override /dataset: slashdot

study: bench.studies.kernels_scaling.KernelsScaling
