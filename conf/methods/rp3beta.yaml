# RP3β: three steps through items, with popularity discounted
rp3beta:
  _target_: bench.methods.rp3beta.Rp3Beta
