# @package _global_
# Ties broken by the vocabulary's order
evaluation: {ties: index}
