# The exponential diffusion kernel, on the augmented graph
kernel_exponential:
  _target_: bench.methods.kernel.Exponential
