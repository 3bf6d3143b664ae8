"""The GPU schedules of the book's chapter 5, on the programs of the CPU's examples.

Run them all with `python -m examples.book.gpu`, from the repository's root. They need no GPU.
"""
