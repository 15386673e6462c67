# Singh's biased absorbing random walk
absorbing:
  _target_: bench.methods.absorbing.Absorbing
