# @package _global_
# The signed kernels at full rank on a large graph, beside the truncated ones: accuracy and cost on a sample of users
defaults:
  - override /dataset: slashdot

study: bench.studies.kernels_signed.KernelsSigned
ks: [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, full]
signs: [signed]
test_users: 800
validation_users: 160
