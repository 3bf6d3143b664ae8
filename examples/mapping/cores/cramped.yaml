# The array of pixels.yaml, with room for only a few rows of activations.
name: cramped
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
    size: 65536 # 8 KiB
    r_cost: 3
    w_cost: 3.5
    operands: [I2]
    served_dimensions: [D1, D2]
    ports:
      - {name: out, type: read, bandwidth_min: 64, bandwidth_max: 256, allocation: ["I2, tl"]}
      - {name: in, type: write, bandwidth_min: 64, bandwidth_max: 256, allocation: ["I2, fh"]}
  activations:
    size: 32768 # 4 KiB
    r_cost: 4
    w_cost: 4.5
    operands: [I1, O]
    served_dimensions: [D1, D2]
    ports:
      - {name: out, type: read, bandwidth_min: 64, bandwidth_max: 512,
         allocation: ["I1, tl", "O, tl", "O, th"]}
      - {name: in, type: write, bandwidth_min: 64, bandwidth_max: 512,
         allocation: ["I1, fh", "O, fh", "O, fl"]}
