# @package _global_
# Counts, and ties by index
defaults: [counts, index]
