# Synthetic stand-in for the small gaming set: a subsample of the large, with a steeper head (62,000 × 435)
_target_: bench.data.gaming.Gaming
sample: 62000
