# A mapping for four cores: each takes a quarter of the rows of every layer.
- name: default
  core_allocation: [0, 1, 2, 3]
  inter_core_tiling:
    - OY, 4
