# @package _global_
# Utility over links, and ties by index
defaults: [links, index]
