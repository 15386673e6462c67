# @package _global_
# Singh's Figure 1: a small graph and its chain
study: bench.studies.chain.ChainExample
owns: [[u1, g1], [u2, g1], [u2, g2], [u3, g2], [u4, g2], [u4, g3]]
friends: [[u1, u2], [u2, u3], [u3, u4]]
