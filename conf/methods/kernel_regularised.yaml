# The regularised Laplacian kernel, on the augmented graph
kernel_regularised:
  _target_: bench.methods.kernel.Regularised
