# Plain dimensionality reduction, on the augmented graph
kernel_reduction:
  _target_: bench.methods.kernel.Reduction
