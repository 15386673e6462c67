# MovieLens 100K, the stand-in for Netflix (943 × 1,682)
_target_: bench.data.movielens.Movielens
