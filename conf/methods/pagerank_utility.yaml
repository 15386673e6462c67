# `pagerank` times a tuned power of utility
pagerank_utility:
  _target_: bench.methods.utility.Utility
  method:
    _target_: bench.methods.pagerank.PageRank
