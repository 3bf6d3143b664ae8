"""Loops, buffers and scalar ops as readable C, which is valid as C99 and as C++.

A back end that prints C, or a language near it, overrides parts of `Arithmetic` and `Body`.
"""
