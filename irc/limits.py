"""The sizes past which irc refuses a program."""

MAX_NESTING = 64
"""Regions inside regions, and brackets in a type, an attribute, a subscript or a constraint."""

MAX_NESTED_DIVISIONS = 16
"""Divisions and remainders inside one another in a subscript. isl slows down sharply with each."""

MAX_ALIAS_SIZE = 1 << 20
"""Attributes that one alias stands for. Each use of an alias is printed in full."""

MAX_RANK = 16
"""Dimensions of a tensor or a buffer."""

MAX_BUFFER_BYTES = 1 << 36
"""Bytes in one tensor or buffer."""

MAX_SYMBOL = 1 << 40
"""The magnitude of a run-time size, or of a bound or an offset that is checked before its nest."""

MAX_UNROLLED_OPS = 1 << 14
"""Ops that the unrolled loops of one nest expand to."""

MAX_VECTOR_ELEMENTS = 1 << 12
"""Elements in one vector value."""

MAX_INLINED_OPS = 1 << 16
"""Ops in a function once its calls are inlined."""

MAX_LIBRARY_WEIGHTS = 15 << 27
"""Bytes of constants in a library, whose code must reach past them with 32-bit offsets."""

MAX_RESIZED = 1 << 24
"""The length of an axis after ONNX's `Resize`."""

MAX_THREADS = 1024

MAX_ORDER_NAMES = 20
"""Names in an `order` parameter, whose permutations are numbered in 64 bits."""

MAX_GRID_TESTS = 5_000_000
"""Combinations of parameters that constraints tie together, which are tried one by one."""

MAX_LAUNCH_ITERATIONS = 1 << 23
"""Iterations of all the host loops in one launch for VTA, which run when it is assembled."""

MAX_INSTRUCTION_RUNS = 1 << 20
"""Runs of the instructions in one launch for VTA or one stage for Trainium. Each is followed."""

MAX_KERNEL_STEPS = 1 << 22
"""Steps of one GEMM or ALU instruction of VTA."""

MAX_PRECISION = 128
"""Bits in an operand of an accelerator that `irc-map` models."""

MAX_TILES = 1 << 16
"""Tiles in one mapping."""

MAX_BLOCK_USES = 1 << 21
"""Blocks that the tiles of one mapping read and write, counted at each tile."""
