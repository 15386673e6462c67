# @package _global_
# Counts, and utility over links
defaults: [counts, links]
