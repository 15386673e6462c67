# @package _global_
# Utility from an item's share of all links
evaluation: {utility: links}
