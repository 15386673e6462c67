# A tuned weighted sum of Learned's routes
linear_blend:
  _target_: bench.methods.learned.LinearBlend
