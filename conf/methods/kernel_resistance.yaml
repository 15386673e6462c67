# The resistance distance kernel, on the augmented graph
kernel_resistance:
  _target_: bench.methods.kernel.Resistance
