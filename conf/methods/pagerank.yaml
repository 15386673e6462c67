# Personalised PageRank on the augmented graph
pagerank:
  _target_: bench.methods.pagerank.PageRank
