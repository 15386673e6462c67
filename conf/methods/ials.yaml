# iALS, through the implicit package (the extra `ials`)
ials:
  _target_: bench.methods.ials.Ials
