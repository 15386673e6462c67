# The Laplacian exponential diffusion kernel, on the augmented graph
kernel_heat:
  _target_: bench.methods.kernel.Heat
