# Two cores that are short of memory: each holds a quarter of one of residual.mlir's tensors.
name: cramped
cores:
  0: cores/cramped.yaml
  1: cores/cramped.yaml
  2: cores/dram.yaml
offchip_core_id: 2
core_connectivity:
  - {type: bus, cores: [0, 1, 2], bandwidth: 32, unit_energy_cost: 2}
