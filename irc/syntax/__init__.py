"""Text: the parser and the printer of IR, and pipeline strings."""
