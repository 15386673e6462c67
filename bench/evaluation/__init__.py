"""Ranks with ties, metrics, intervals and tuning."""
