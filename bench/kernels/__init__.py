"""Graph kernels (Kunegis et al., 2008) and the predictors of ratings and signs that they are measured against."""
