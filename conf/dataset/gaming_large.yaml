# Synthetic stand-in for the large gaming set (900,000 × 435)
_target_: bench.data.gaming.Gaming
