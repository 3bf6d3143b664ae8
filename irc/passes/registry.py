"""Every pass, by the name that pipelines call it."""

from __future__ import annotations

from xdsl.passes import ModulePass

from irc.passes import cpu, export, kernels, loops, lowering, schedules, tensors

PASSES: dict[str, type[ModulePass]] = {
    member.name: member
    for member in (
        lowering.ImportPass,
        tensors.FoldConstantsPass,
        tensors.FusePass,
        tensors.WidenAccumulatorsPass,
        tensors.PackPass,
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
        kernels.OutlineKernelsPass,
        cpu.CpuLoopsPass,
        lowering.SpecializeTailsPass,
        lowering.SimplifyPass,
        lowering.LowerVectorsPass,
        cpu.CpuPipeline,
        export.ExportPass,
    )
}
