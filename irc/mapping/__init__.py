"""Maps a network onto a multi-core accelerator, tile by tile, and models what that costs.

    reading/, importing   YAML and tensor IR become plain records: `machine`, `workload`
    tiling, graph         layers are cut into tiles, and tensors into the blocks that tiles share
    costs                 what a tile takes on a core
    order, scheduler      for one allocation, when each tile runs and each block moves
    search, study         the allocations worth having, fused and layer by layer
    replay                executes a schedule, to check it
    report, trace, page   the files

Sizes are in bits, times in cycles, and energies in picojoules.
"""
