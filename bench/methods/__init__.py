"""One short file per method: its parameters, formula and citation."""
