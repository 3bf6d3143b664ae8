"""A program as a library for C: one file of code and weights, and a header."""
