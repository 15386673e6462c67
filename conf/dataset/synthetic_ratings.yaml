# Synthetic star ratings that need no download (300 × 200)
_target_: bench.data.synthetic_ratings.SyntheticRatings
