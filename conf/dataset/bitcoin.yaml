# Trust and distrust on Bitcoin OTC (5,881 users)
_target_: bench.data.signed.Bitcoin
