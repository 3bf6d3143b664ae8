"""Every pass, by the name that pipelines call it.

Every start of `xdsl-opt` reads the names, so a pass's module is imported only when it is used.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name

from xdsl.passes import ModulePass

_CLASSES = {
    "irc-import": "lowering:ImportPass",
    "irc-fold-constants": "tensors:FoldConstantsPass",
    "irc-drop-dead-results": "tensors:DropDeadResultsPass",
    "irc-resolve-subscripts": "tensors:ResolveSubscriptsPass",
    "irc-reduce-strength": "arithmetic:ReduceStrengthPass",
    "irc-fuse": "tensors:FusePass",
    "irc-fold-scales": "tensors:FoldScalesPass",
    "irc-widen-accumulators": "tensors:WidenAccumulatorsPass",
    "irc-pack": "tensors:PackPass",
    "irc-inline-pads": "tensors:InlinePadsPass",
    "irc-cpu-layouts": "cpu:CpuLayoutsPass",
    "irc-lower-layouts": "lowering:LowerLayoutsPass",
    "irc-share-reciprocals": "arithmetic:ShareReciprocalsPass",
    "irc-lower-to-loops": "lowering:LowerToLoopsPass",
    "irc-apply-schedule": "schedules:ApplySchedulePass",
    "irc-fuse-layers": "layers:FuseLayersPass",
    "irc-fuse-loops": "loops:FuseLoopsPass",
    "irc-tile": "loops:TilePass",
    "irc-interchange": "loops:InterchangePass",
    "irc-parallelize": "loops:ParallelizePass",
    "irc-unroll": "loops:UnrollPass",
    "irc-vectorize": "loops:VectorizePass",
    "irc-virtual-threads": "loops:VirtualThreadsPass",
    "irc-cpu-layers": "cpu:CpuLayersPass",
    "irc-outline-kernels": "kernels:OutlineKernelsPass",
    "irc-cpu-loops": "cpu:CpuLoopsPass",
    "irc-roll-buffers": "layers:RollBuffersPass",
    "irc-peel": "lowering:PeelPass",
    "irc-specialize-tails": "lowering:SpecializeTailsPass",
    "irc-simplify": "lowering:SimplifyPass",
    "irc-lower-vectors": "lowering:LowerVectorsPass",
    "irc-approximate": "arithmetic:ApproximatePass",
    "irc-cpu": "cpu:CpuPipeline",
    "irc-gpu-loops": "cuda:GpuLoopsPass",
    "irc-guard-tails": "cuda:GuardTailsPass",
    "irc-lower-to-launches": "cuda:LowerToLaunchesPass",
    "irc-avoid-bank-conflicts": "cuda:AvoidBankConflictsPass",
    "irc-outline-launches": "cuda:OutlineLaunchesPass",
    "irc-cuda": "cuda:CudaPipeline",
    "irc-split-index-sets": "accel:SplitIndexSetsPass",
    "irc-tensorize": "accel:TensorizePass",
    "irc-hoist-transfers": "accel:HoistTransfersPass",
    "irc-allocate-scratchpads": "accel:AllocateScratchpadsPass",
    "irc-place-tokens": "accel:PlaceTokensPass",
    "irc-vta-layers": "vta:VtaLayersPass",
    "irc-vta-loops": "vta:VtaLoopsPass",
    "irc-lower-to-vta": "vta:LowerToVtaPass",
    "irc-vta": "vta:VtaPipeline",
    "irc-nki-legalize": "nki:NkiLegalizePass",
    "irc-nki-loops": "nki:NkiLoopsPass",
    "irc-lower-to-nki": "nki:LowerToNkiPass",
    "irc-nki": "nki:NkiPipeline",
    "irc-export": "export:ExportPass",
}
"""Each with its module in this package, in the order of the docs."""


class _Passes(Mapping[str, type[ModulePass]]):
    def __getitem__(self, name: str) -> type[ModulePass]:
        kind: type[ModulePass] = resolve_name(f"irc.passes.{_CLASSES[name]}")
        return kind

    def __iter__(self) -> Iterator[str]:
        return iter(_CLASSES)

    def __len__(self) -> int:
        return len(_CLASSES)


PASSES: Mapping[str, type[ModulePass]] = _Passes()
