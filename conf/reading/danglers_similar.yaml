# @package _global_
# Danglers link to the most similar of a subset
methods:
  absorbing: {danglers: similar}
