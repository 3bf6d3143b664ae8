"""xDSL ops to text that parses back to the same ops."""

from __future__ import annotations

from xdsl.ir import Operation

from irc.syntax.forms import FORMS
from irc.syntax.resources import resources_text
from irc.syntax.writer import Writer


def to_text(
    op: Operation, *, generic: bool = False, locations: bool = False, elide_constants: bool = False
) -> str:
    """`op` as text that ends in a newline.

    An op that does not verify is written in generic form. `elide_constants` leaves out the block
    that holds the data of each `dense_resource`.
    """
    writer = Writer({} if generic else FORMS, locations)
    text = f"{writer.operation(op)}\n"
    blobs = {name: blob for name, blob in writer.resources.items() if blob is not None}
    return f"{text}\n{resources_text(blobs)}\n" if blobs and not elide_constants else text
