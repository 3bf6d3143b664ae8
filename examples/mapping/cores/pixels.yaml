# 32x16 multipliers that each keep a sum. The registers leave pixels to D1 and filters to D2.
name: pixels
type: compute
operational_array: {dimensions: [D1, D2], sizes: [32, 16], unit_energy: 0.05}
memories:
  weight_register:
    size: 16 # Two weights for each column.
    r_cost: 0.03
    w_cost: 0.04
    operands: [I2]
    served_dimensions: [D1]
    ports:
      - {name: out, type: read, bandwidth_min: 8, bandwidth_max: 8, allocation: ["I2, tl"]}
      - {name: in, type: write, bandwidth_min: 8, bandwidth_max: 8, allocation: ["I2, fh"]}
  input_register:
    size: 16 # Two inputs for each row.
    r_cost: 0.03
    w_cost: 0.04
    operands: [I1]
    served_dimensions: [D2]
    ports:
      - {name: out, type: read, bandwidth_min: 8, bandwidth_max: 8, allocation: ["I1, tl"]}
      - {name: in, type: write, bandwidth_min: 8, bandwidth_max: 8, allocation: ["I1, fh"]}
  accumulator:
    size: 32 # Two sums at each multiplier.
    r_cost: 0.02
    w_cost: 0.03
    operands: [O]
    served_dimensions: []
    ports:
      - {name: out, type: read, bandwidth_min: 16, bandwidth_max: 16, allocation: ["O, tl"]}
      - {name: in, type: write, bandwidth_min: 16, bandwidth_max: 16, allocation: ["O, fl"]}
      - {name: drain, type: read, bandwidth_min: 16, bandwidth_max: 16, allocation: ["O, th"]}
      - {name: refill, type: write, bandwidth_min: 16, bandwidth_max: 16, allocation: ["O, fh"]}
  weights:
    size: 262144 # 32 KiB
    r_cost: 5
    w_cost: 6
    operands: [I2]
    served_dimensions: [D1, D2]
    ports:
      - {name: out, type: read, bandwidth_min: 64, bandwidth_max: 256, allocation: ["I2, tl"]}
      - {name: in, type: write, bandwidth_min: 64, bandwidth_max: 256, allocation: ["I2, fh"]}
  activations:
    size: 524288 # 64 KiB
    r_cost: 12
    w_cost: 14
    operands: [I1, O]
    served_dimensions: [D1, D2]
    ports:
      - {name: out, type: read, bandwidth_min: 64, bandwidth_max: 512,
         allocation: ["I1, tl", "O, tl", "O, th"]}
      - {name: in, type: write, bandwidth_min: 64, bandwidth_max: 512,
         allocation: ["I1, fh", "O, fh", "O, fl"]}
