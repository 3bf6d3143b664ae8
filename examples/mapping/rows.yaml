# A mapping: any of the first three cores may run a layer, which it does one row at a time.
- name: default
  core_allocation: [0, 1, 2]
  intra_core_tiling:
    - OY, all
