# iALS, weighted matrix factorisation
ials:
  _target_: bench.methods.ials.Ials
