# Friends and foes in the Slashdot Zoo (82,140 users)
_target_: bench.data.signed.Slashdot
