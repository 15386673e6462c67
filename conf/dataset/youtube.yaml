# YouTube users, their groups and their friends (77,381 × 27,290)
_target_: bench.data.social.Youtube
