# Item-based neighbours, by shrunk cosine
item_knn:
  _target_: bench.methods.item_knn.ItemKnn
