"""Kernels of the forms that have been timed on Trn2. The simulator runs this file."""

import nki
import nki.isa as nisa
import nki.language as nl


@nki.jit
def add(a, b, partitions, width):
    out = nl.ndarray(a.shape, a.dtype, buffer=nl.shared_hbm)
    step = partitions * width
    for i in range(a.shape[0] // step):
        left = nl.ndarray((partitions, width), a.dtype)
        right = nl.ndarray((partitions, width), a.dtype)
        total = nl.ndarray((partitions, width), a.dtype)
        nisa.dma_copy(left, a[nl.ds(i * step, step)])
        nisa.dma_copy(right, b[nl.ds(i * step, step)])
        nisa.tensor_tensor(total, left, right, nl.add)
        nisa.dma_copy(out[nl.ds(i * step, step)], total)
    return out


def transposed(tile):
    turned = nl.ndarray((128, 128), tile.dtype, buffer=nl.psum)
    nisa.nc_transpose(turned, tile)
    return turned


@nki.jit
def transpose(a):
    rows, columns = a.shape
    out = nl.ndarray((columns, rows), a.dtype, buffer=nl.shared_hbm)
    for i in range(0, rows, 128):
        for j in range(0, columns, 128):
            tile = nl.ndarray((128, 128), a.dtype)
            result = nl.ndarray((128, 128), a.dtype)
            nisa.dma_copy(tile, a[i : i + 128, j : j + 128])
            nisa.tensor_copy(result, transposed(tile))
            nisa.dma_copy(out[j : j + 128, i : i + 128], result)
    return out


@nki.jit
def convolution(x, w, bias, pool, rows):
    """A 3x3 convolution, pooling and a bias, with `rows` rows of the image to a matmul."""
    inputs, outputs = x.shape[0] // 128, w.shape[0] // 128
    height, width = x.shape[1] - 2, x.shape[2] - 2
    band = max(pool, rows)
    out = nl.ndarray((w.shape[0], height // pool, width // pool), x.dtype, buffer=nl.shared_hbm)

    weights = nl.ndarray((128, outputs, inputs, 9, 128), w.dtype)
    biases = nl.ndarray((128, outputs), nl.float32)
    for o in range(outputs):
        filters = nl.ndarray((128, inputs, 128, 9), w.dtype)
        nisa.dma_copy(filters, w[nl.ds(o * 128, 128)])
        nisa.dma_copy(biases[:, o], bias[nl.ds(o * 128, 128)])
        for c in range(inputs):
            for tap in range(9):
                nisa.tensor_copy(weights[:, o, c, tap], transposed(filters[:, c, :, tap]))

    for y in range(0, height, band):
        image = nl.ndarray((128, inputs, band + 2, width + 2), x.dtype)
        for c in range(inputs):
            nisa.dma_copy(image[:, c], x[nl.ds(c * 128, 128), y : y + band + 2])
        for o in range(outputs):
            result = nl.ndarray((128, band, width), nl.float32)
            for r in range(0, band, rows):
                sums = nl.ndarray((128, rows, width), nl.float32, buffer=nl.psum)
                for c in range(inputs):
                    for tap in range(9):
                        window = image[:, c, nl.ds(r + tap // 3, rows), nl.ds(tap % 3, width)]
                        nisa.nc_matmul(sums, weights[:, o, c, tap], window, accumulate=c + tap > 0)
                nisa.tensor_copy(result[:, r : r + rows], sums)
            if pool > 1:
                windows = result.reshape((128, band // pool, pool, width // pool, pool))
                result = nl.ndarray((128, band // pool, width // pool), nl.float32)
                nisa.tensor_reduce(result, nl.maximum, windows.permute((0, 1, 3, 2, 4)), (3, 4))
            biased = nl.ndarray(result.shape, x.dtype)
            nisa.tensor_scalar(biased, result, nl.add, biases[:, o])
            nisa.dma_copy(out[nl.ds(o * 128, 128), nl.ds(y // pool, band // pool)], biased)
    return out
