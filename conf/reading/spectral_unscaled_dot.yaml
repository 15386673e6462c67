# @package _global_
# Spectral methods unscaled, by dot product
defaults: [spectral_unscaled, spectral_dot]
