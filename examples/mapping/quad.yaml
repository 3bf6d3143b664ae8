# Four equal cores in a ring, and a bus to DRAM.
name: quad
cores:
  0: cores/channels.yaml
  1: cores/channels.yaml
  2: cores/channels.yaml
  3: cores/channels.yaml
  4: cores/dram.yaml
offchip_core_id: 4
unit_energy_cost: 8
core_connectivity:
  # Two cores use the last connection that joins them, so neighbours keep off the bus.
  - {type: bus, cores: [0, 1, 2, 3, 4], bandwidth: 128}
  - {cores: [0, 1], bandwidth: 128}
  - {cores: [1, 2], bandwidth: 128}
  - {cores: [2, 3], bandwidth: 128}
  - {cores: [3, 0], bandwidth: 128}
