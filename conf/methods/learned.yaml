# Our method: learned walks and a blend of routes, fitted to the objective
learned:
  _target_: bench.methods.learned.Learned
