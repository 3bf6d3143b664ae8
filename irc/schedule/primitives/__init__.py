"""What each step means: it looks its names up in the IR, and calls a transform.

`Stage`, in handle.py, documents them. A step's arguments are checked against their signatures here.
"""

from irc.schedule.primitives.loops import MARKS, ON_LOOPS
from irc.schedule.primitives.tensors import ON_TENSORS

__all__ = ["MARKS", "ON_LOOPS", "ON_TENSORS"]
