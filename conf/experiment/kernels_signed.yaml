# @package _global_
# Kunegis's kernels on friends and foes: sign score and AUC against k
defaults:
  - override /dataset: slashdot

study: bench.studies.kernels_signed.KernelsSigned
