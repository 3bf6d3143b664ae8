# Three cores of two kinds, which share one bus with DRAM.
name: trio
cores:
  0: cores/channels.yaml
  1: cores/pixels.yaml
  2: cores/pixels.yaml
  3: cores/dram.yaml
offchip_core_id: 3
core_connectivity:
  - {type: bus, cores: [0, 1, 2, 3], bandwidth: 64, unit_energy_cost: 4}
