# Last.fm users, their artists and their friends (1,892 × 17,632)
_target_: bench.data.social.Lastfm
