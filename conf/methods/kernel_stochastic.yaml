# The stochastic diffusion kernel, on the augmented graph
kernel_stochastic:
  _target_: bench.methods.kernel.Stochastic
