"""Graphs and their ids: fetching, readers, the generator and splits."""
