"""A walk that learns: see docs/learned.md."""

from bench.methods.learned.method import Learned

__all__ = ["Learned"]
