"""The CUDA pipeline."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.passes import ModulePass

from irc.passes.lowering import ImportPass, LowerToLoopsPass, LowerVectorsPass
from irc.schedule.schedule import Schedule
from irc.targets.gpu import Gpu


def cuda_passes(gpu: Gpu, schedule: Schedule | None = None) -> Sequence[ModulePass]:
    return (ImportPass(), LowerToLoopsPass(), LowerVectorsPass())
