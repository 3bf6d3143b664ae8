"""What the ops that drive an accelerator have in common."""

from __future__ import annotations

from xdsl.ir import SSAValue
from xdsl.irdl import IRDLOperation


class DeviceOp(IRDLOperation):
    """An op with an effect on a device, so that it is never dead."""

    @property
    def written(self) -> tuple[SSAValue, ...]:
        """The buffers that it writes other than through loads and stores in its regions."""
        return ()
