# @package _global_
# Danglers back off to Cosine-10
methods:
  absorbing: {danglers: cosine}
