"""Protocols, ranks with ties, metrics, intervals and tuning."""
