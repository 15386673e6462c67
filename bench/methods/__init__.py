"""One short file for each method: its formula, parameters, an example and its source."""
