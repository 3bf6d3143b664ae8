# 32x32 multipliers that keep weights: an input goes along a row, and a column adds up.
name: channels
type: compute
operational_array: {dimensions: [D1, D2], sizes: [32, 32], unit_energy: 0.05}
memories:
  weight_register:
    size: 32 # Four weights at each multiplier.
    r_cost: 0.03
    w_cost: 0.04
    operands: [I2]
    served_dimensions: []
    ports:
      - {name: out, type: read, bandwidth_min: 8, bandwidth_max: 8, allocation: ["I2, tl"]}
      - {name: in, type: write, bandwidth_min: 8, bandwidth_max: 8, allocation: ["I2, fh"]}
  accumulator:
    size: 1024 # 64 sums under each column.
    r_cost: 0.08
    w_cost: 0.1
    operands: [O]
    served_dimensions: [D2]
    ports:
      - {name: out, type: read, bandwidth_min: 16, bandwidth_max: 16, allocation: ["O, tl"]}
      - {name: in, type: write, bandwidth_min: 16, bandwidth_max: 16, allocation: ["O, fl"]}
      - {name: drain, type: read, bandwidth_min: 16, bandwidth_max: 16, allocation: ["O, th"]}
      - {name: refill, type: write, bandwidth_min: 16, bandwidth_max: 16, allocation: ["O, fh"]}
  weights:
    size: 2097152 # 256 KiB
    r_cost: 38
    w_cost: 44
    operands: [I2]
    served_dimensions: [D1, D2]
    ports:
      - {name: out, type: read, bandwidth_min: 128, bandwidth_max: 1024, allocation: ["I2, tl"]}
      - {name: in, type: write, bandwidth_min: 128, bandwidth_max: 1024, allocation: ["I2, fh"]}
  activations:
    size: 2097152 # 256 KiB
    r_cost: 20
    w_cost: 23
    operands: [I1, O]
    served_dimensions: [D1, D2]
    ports:
      - {name: out, type: read, bandwidth_min: 64, bandwidth_max: 512,
         allocation: ["I1, tl", "O, tl", "O, th"]}
      - {name: in, type: write, bandwidth_min: 64, bandwidth_max: 512,
         allocation: ["I1, fh", "O, fh", "O, fl"]}
dataflows:
  D1: ["K, 32"]
  D2: ["C, 32"]
