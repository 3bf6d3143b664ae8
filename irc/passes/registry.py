"""Every pass, by the name that pipelines call it."""

from __future__ import annotations

from xdsl.passes import ModulePass

from irc.passes import (
    accel,
    arithmetic,
    cpu,
    cuda,
    export,
    kernels,
    loops,
    lowering,
    nki,
    schedules,
    tensors,
    vta,
)

PASSES: dict[str, type[ModulePass]] = {
    member.name: member
    for member in (
        lowering.ImportPass,
        tensors.FoldConstantsPass,
        tensors.DropDeadResultsPass,
        tensors.ResolveSubscriptsPass,
        arithmetic.ReduceStrengthPass,
        tensors.FusePass,
        tensors.FoldScalesPass,
        tensors.WidenAccumulatorsPass,
        tensors.PackPass,
        tensors.InlinePadsPass,
        cpu.CpuLayoutsPass,
        lowering.LowerLayoutsPass,
        lowering.LowerToLoopsPass,
        schedules.ApplySchedulePass,
        loops.FuseLoopsPass,
        loops.TilePass,
        loops.InterchangePass,
        loops.ParallelizePass,
        loops.UnrollPass,
        loops.VectorizePass,
        loops.VirtualThreadsPass,
        kernels.OutlineKernelsPass,
        cpu.CpuLoopsPass,
        lowering.SpecializeTailsPass,
        lowering.SimplifyPass,
        lowering.LowerVectorsPass,
        arithmetic.ApproximatePass,
        cpu.CpuPipeline,
        cuda.GpuLoopsPass,
        cuda.GuardTailsPass,
        cuda.LowerToLaunchesPass,
        cuda.AvoidBankConflictsPass,
        cuda.OutlineLaunchesPass,
        cuda.CudaPipeline,
        accel.SplitIndexSetsPass,
        accel.TensorizePass,
        accel.HoistTransfersPass,
        accel.AllocateScratchpadsPass,
        accel.PlaceTokensPass,
        vta.VtaLayersPass,
        vta.VtaLoopsPass,
        vta.LowerToVtaPass,
        vta.VtaPipeline,
        nki.NkiLegalizePass,
        nki.NkiLoopsPass,
        nki.LowerToNkiPass,
        nki.NkiPipeline,
        export.ExportPass,
    )
}
