"""Tables, figures, claims, pages and MLflow, all from tidy tables alone."""
