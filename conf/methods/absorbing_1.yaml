# The walk, stopped after one hop
absorbing_1:
  _target_: bench.methods.absorbing.Absorbing
  hops: 1
  alpha: 0.5  # with one hop, α changes no ranking
