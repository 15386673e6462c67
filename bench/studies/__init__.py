"""The studies: the only code that joins data, methods and evaluation."""
