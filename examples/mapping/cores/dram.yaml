# 256 MiB behind one port. Sizes are in bits, widths in bits per cycle, and costs in pJ per access.
name: dram
type: memory
operational_array: {dimensions: [D1], sizes: [0], unit_energy: 0}
memories:
  dram:
    size: 2147483648
    r_cost: 640
    w_cost: 680
    operands: [I1, I2, O]
    served_dimensions: [D1]
    ports:
      - name: port
        type: read_write
        bandwidth_min: 128
        bandwidth_max: 128
        allocation: ["I1, tl", "I1, fh", "I2, tl", "I2, fh", "O, tl", "O, th", "O, fl", "O, fh"]
