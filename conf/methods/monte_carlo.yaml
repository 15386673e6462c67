# The walk by simulation
monte_carlo:
  _target_: bench.methods.monte_carlo.MonteCarlo
