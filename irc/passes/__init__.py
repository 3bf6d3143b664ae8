"""Thin xDSL passes over the transforms, and the pipeline of each target."""
