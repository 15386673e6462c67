# @package _global_
# The printed (α, β), and t counting the absorbing step
methods:
  absorbing: {alpha: 0.475, beta: 10, hops: 9, label: Absorbing-10}
