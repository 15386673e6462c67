# The walk with β = 0, as deep as `absorbing`
unbiased:
  _target_: bench.methods.absorbing.Absorbing
  label: Unbiased
  beta: 0
  hops: ${oc.select:methods.absorbing.hops,3}
