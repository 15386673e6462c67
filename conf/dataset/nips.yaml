# NIPS papers, their words and their shared authors (1,740 × 13,649)
_target_: bench.data.nips.Nips
