# FilmTrust ratings and directed trust (1,642 × 2,071)
_target_: bench.data.social.Filmtrust
