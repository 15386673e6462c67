# @package _global_
# Every default
