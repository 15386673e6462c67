"""One module for each kind of results. Its `items(results)` gives the tables and charts that show them."""
