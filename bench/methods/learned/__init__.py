"""A walk that learns: see docs/learned.md."""

from bench.methods.learned.method import Learned
from bench.methods.learned.rivals import BestRoute, LinearBlend

__all__ = ["BestRoute", "Learned", "LinearBlend"]
