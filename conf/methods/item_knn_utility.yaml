# `item_knn` times a tuned power of utility
item_knn_utility:
  _target_: bench.methods.utility.Utility
  method:
    _target_: bench.methods.item_knn.ItemKnn
