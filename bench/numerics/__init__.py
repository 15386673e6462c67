"""Compiled loops and solvers. Arrays in, arrays out."""
