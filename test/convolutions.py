"""One 3x3 convolution with constant filters, as upstream's ops, and NumPy's answer in f64."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from random_programs import tensor

DTYPES = {"f16": np.float16, "f32": np.float32, "f64": np.float64}


def constant(array, element):
    data = array.astype(DTYPES[element]).tobytes().hex()
    return f'arith.constant dense<"0x{data}"> : {tensor(array.shape, element)}'


@dataclass(frozen=True)
class Convolution:
    """It starts from an argument, as a residual does. `batch` may be `?`."""

    height: int = 8
    width: int = 8
    channels: int = 4
    filters: int = 8
    batch: int | str = 1
    pad: int = 1
    fill: float = 0.0
    stride: int = 1
    taps: int = 3
    channels_last: bool = False
    element: str = "f32"

    @cached_property
    def weights(self):
        shape = (self.filters, self.channels, self.taps, self.taps)
        return np.random.default_rng(0).standard_normal(shape).astype(DTYPES[self.element])

    def shapes(self, batch):
        """Of the image, the padded image and the result."""
        sides = np.array([self.height, self.width])
        padded = sides + 2 * self.pad
        outputs = (padded - self.taps) // self.stride + 1
        plain = [(self.channels, *sides), (self.channels, *padded), (self.filters, *outputs)]
        return [(batch, h, w, c) if self.channels_last else (batch, c, h, w) for c, h, w in plain]

    @property
    def text(self):
        image, padded, result = (tensor(shape, self.element) for shape in self.shapes(self.batch))
        weights, op, pads = self.weights, "conv_2d_nchw_fchw", [0, 0, self.pad, self.pad]
        if self.channels_last:
            weights, op = weights.transpose(2, 3, 1, 0), "conv_2d_nhwc_hwcf"
            pads = [0, self.pad, self.pad, 0]
        return f"""func.func @main(%x: {image}, %start: {result}) -> {result} {{
          %w = {constant(weights, self.element)}
          %fill = arith.constant {self.fill} : {self.element}
          %padded = tensor.pad %x low{pads} high{pads} {{
          ^bb0(%a: index, %b: index, %c: index, %d: index):
            tensor.yield %fill : {self.element}
          }} : {image} to {padded}
          %y = linalg.{op} {{strides = dense<{self.stride}> : tensor<2xi64>}}
              ins(%padded, %w : {padded}, {tensor(weights.shape, self.element)})
              outs(%start : {result}) -> {result}
          return %y : {result}
        }}"""

    def arguments(self, batch=None):
        image, _, result = self.shapes(self.batch if batch is None else batch)
        draw = np.random.default_rng(1).standard_normal
        return [draw(shape).astype(DTYPES[self.element]) for shape in (image, result)]

    def expected(self, x, start):
        x = x.transpose(0, 3, 1, 2) if self.channels_last else x
        pads = [(0, 0), (0, 0), (self.pad, self.pad), (self.pad, self.pad)]
        padded = np.pad(x.astype(np.float64), pads, constant_values=self.fill)
        windows = sliding_window_view(padded, (self.taps, self.taps), (2, 3))
        windows = windows[:, :, :: self.stride, :: self.stride]
        with np.errstate(all="ignore"):
            y = np.tensordot(windows, self.weights.astype(np.float64), [(1, 4, 5), (1, 2, 3)])
        return start + (y if self.channels_last else y.transpose(0, 3, 1, 2))
