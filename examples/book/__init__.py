"""The CPU schedules that chapter 4 of "Dive into Deep Learning Compiler" teaches, in irc.

Run them all with `python -m examples.book`, from the repository's root.
"""
