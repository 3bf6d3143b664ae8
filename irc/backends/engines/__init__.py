"""Machines whose engines each run a queue in order: what waits for what, when, and how it looks.

A task is known by its position in the program. Nothing here names a particular machine.
"""
