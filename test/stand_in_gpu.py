"""Stand-ins for a GPU and for PyTorch, on which all of target `cuda` but its device layer runs.

The kernels run on the simulator, over one array that is all of the device's memory.
"""

import re
from math import prod
from types import SimpleNamespace

import numpy as np

from irc.arrays import dtype_named
from irc.backends.cuda.runtime.device import Block, View
from irc.backends.cuda.simulator import Simulation
from irc.index import strides_of

_CALLER = """
extern "C" cudaError_t call_{symbol}(char *memory, size_t *words) {{
  size_t values[64];
  void *addresses[64];
  cudaMemcpy(values, words, {count} * sizeof(size_t), cudaMemcpyDeviceToHost);
  const bool is_pointer[] = {{{pointers}}};
  for (int n = 0; n < {count}; ++n) {{
    if (is_pointer[n]) values[n] += (size_t)memory;
    addresses[n] = &values[n];
  }}
  return cudaLaunchKernel({symbol}, dim3({grid}), dim3({block}), addresses, 0, 0);
}}
"""
_BYTES = {"long long": 8, "double": 8, "int": 4, "float": 4, "signed char": 1, "bool": 1}


class Device:
    ordinal, name, architecture = 0, "stand-in", 86

    def __init__(self):
        self.memory, self.top = np.full(1 << 18, 0xFF, np.uint8), 256
        self.calls = []
        """What was asked of it, each with its stream."""

    def current(self):
        return np.errstate()

    def load(self, text, kernels):
        sizes = {}
        for kernel in kernels:
            parameters = re.search(rf"{kernel.symbol}\((.*?)\)", text, re.S)[1].split(",")
            types = [" ".join(each.split()[:-1]) for each in parameters]
            sizes[kernel] = [
                8 if "*" in p else _BYTES.get(t, 2) for p, t in zip(parameters, types, strict=True)
            ]
            text += _CALLER.format(
                symbol=kernel.symbol,
                count=len(parameters),
                pointers=", ".join(str(int("*" in each)) for each in parameters),
                grid=", ".join(map(str, kernel.grid)),
                block=", ".join(map(str, kernel.block)),
            )
        simulation = Simulation(text)

        def launcher(kernel):
            def launch(stream, arguments):
                self.calls.append(("launch", stream))
                assert [argument.itemsize for argument in arguments] == sizes[kernel]
                words = np.array([int(argument) for argument in arguments], np.uint64)
                found = simulation.run(f"call_{kernel.symbol}", self.memory, words)
                assert not (found.status or found.races or found.out_of_bounds), found

            return launch

        return [launcher(kernel) for kernel in kernels]

    def allocate(self, size, stream):
        address, self.top = self.top, self.top + size + -size % 256
        return Block(address, None)

    def view(self, array):
        return View(Block(array.address, array), array.dtype, array.shape, array.strides, False)

    def clear(self, address, size, stream):
        self.calls.append(("clear", stream))
        self.memory[address : address + size] = 0

    def upload(self, address, array, stream):
        self.calls.append(("upload", stream))
        self.memory[address : address + array.nbytes] = np.frombuffer(array.tobytes(), np.uint8)

    def download(self, array, address, stream):
        self.calls.append(("download", stream))
        array[...] = np.ndarray(array.shape, array.dtype, self.memory, address)

    def wait(self, stream):
        self.calls.append(("wait", stream))

    def release(self, *owners):
        self.calls.append(("release", None))


def torch_on(device, stream):
    """As much of PyTorch as irc uses. `stream` is its current one."""

    class Tensor:
        def __init__(self, address, shape, dtype, strides=None, ordinal=0):
            self.address, self.shape, self.dtype, self.ordinal = address, shape, dtype, ordinal
            self.strides = strides or tuple(strides_of(shape))

        def __dlpack_device__(self):
            return 2, self.ordinal

        def detach(self):
            return self

        def clone(self, memory_format):
            return tensor(self.numpy())

        def numpy(self):
            steps = [stride * self.dtype.itemsize for stride in self.strides]
            return np.ndarray(self.shape, self.dtype, device.memory, self.address, steps)

    def empty(shape, dtype, device=None, gpu=device):
        return Tensor(gpu.allocate(prod(shape) * dtype.itemsize, stream).address, shape, dtype)

    def tensor(array):
        made = empty(array.shape, array.dtype)
        made.numpy()[...] = array
        return made

    return SimpleNamespace(
        Tensor=Tensor,
        empty=empty,
        tensor=tensor,
        contiguous_format=None,
        cuda=SimpleNamespace(current_stream=lambda _: SimpleNamespace(cuda_stream=stream)),
        **{name: dtype_named(name) for name in ("float32", "uint8")},
    )
