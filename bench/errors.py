"""The errors that users are meant to read."""


class BenchError(Exception):
    """Bad input or a failed step. The message is one line that names the cause and the mend."""


class Infeasible(BenchError):
    """A method cannot run on this data. A study reports it and goes on with the other methods."""


class BadScores(BenchError):
    """A method or its model broke the contract. The message lacks its subject, which the caller knows."""
