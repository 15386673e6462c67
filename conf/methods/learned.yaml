# Our walk, fitted by gradient to a smooth stand-in for R_p
learned:
  _target_: bench.methods.learned.Learned
