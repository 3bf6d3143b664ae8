# A mapping of the benchmark's ResNet-18 onto quad.yaml, in which all four cores share each layer.
- name: default
  core_allocation: [0, 1, 2, 3]
  inter_core_tiling:
    - K, 4

# The first layers have large images and too few channels to fill four arrays.
- &by_rows
  name: Conv0
  core_allocation: [0, 1, 2, 3]
  inter_core_tiling:
    - OY, 4
- {<<: *by_rows, name: MaxPool}
- {<<: *by_rows, name: Conv4}
- {<<: *by_rows, name: Conv7}
- {<<: *by_rows, name: Conv11}
- {<<: *by_rows, name: Conv14}
