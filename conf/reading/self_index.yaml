# @package _global_
# A user is their own nearest neighbour, and ties by index
defaults: [index, _self_]
methods:
  cosine_1: &reading {include_self: true}
  cosine_10: *reading
  cosine_100: *reading
  cosine_1000: *reading
  cosine_all: *reading
