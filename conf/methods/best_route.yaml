# The one route of Learned's that does best alone
best_route:
  _target_: bench.methods.learned.BestRoute
