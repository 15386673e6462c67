# @package _global_
# Spectral methods unscaled, by cosine distance
defaults: [spectral_unscaled, spectral_cosine]
