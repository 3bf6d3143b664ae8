"""Programs of many layers, for the tests of kernels, of the arena and of the profile."""

import numpy as np

import irc


def dense_layers(count, rows=40, width=48, residual=False):
    """`count` layers of `relu(x @ w)`, with the weights as arguments. `rows` may be `?`."""
    x, w = f"tensor<{rows}x{width}xf32>", f"tensor<{width}x{width}xf32>"
    weights = "".join(f", %w{n}: {w}" for n in range(count))
    size = "%rows" if rows == "?" else ""
    lines = [
        f"func.func @main(%x0: {x}{weights}) -> {x} {{",
        "%c0 = arith.constant 0 : index",
        f"%rows = tensor.dim %x0, %c0 : {x}",
        "%zero = arith.constant 0.0 : f32",
        f"%empty = tensor.empty({size}) : {x}",
        f"%zeros = linalg.fill ins(%zero : f32) outs(%empty : {x}) -> {x}",
    ]
    for n in range(count):
        start = f"%x{n - 1}" if residual and n % 2 else "%zeros"
        lines += [
            f"%y{n} = linalg.matmul ins(%x{n}, %w{n} : {x}, {w}) outs({start} : {x}) -> {x}",
            f"%x{n + 1} = arith.maximumf %y{n}, %zeros : {x}",
        ]
    return "\n".join([*lines, f"return %x{count} : {x}", "}"])


def dense_case(count, rows=40, width=48, residual=False):
    """Arguments for `dense_layers`, and its result."""
    random = np.random.default_rng(count)
    values = [random.standard_normal((rows, width), np.float32)]
    weights = [
        random.standard_normal((width, width), np.float32) / width**0.5 for _ in range(count)
    ]
    for n, weight in enumerate(weights):
        start = values[n - 1] if residual and n % 2 else 0
        values.append(np.maximum(values[n] @ weight + start, 0))
    return [values[0], *weights], values[-1]


def check_dense(kernel, *shape, **options):
    arguments, expected = dense_case(*shape, **options)
    np.testing.assert_allclose(kernel(*arguments), expected, rtol=1e-4, atol=1e-5)


def after(text, pipeline):
    module = irc.parse(text)
    irc.run_pipeline(module, pipeline)
    return module
