"""Runs convolutions on vta-sim, checks them against NumPy, and prints the table of docs/vta.md."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from xdsl.dialects.builtin import ModuleOp

import irc
from irc import builder as te

HERE = Path(__file__).parent
Bytes = NDArray[np.int8]


@dataclass(frozen=True)
class Layer:
    """A square convolution with a border of half its window, then a shift and a clip."""

    side: int
    channels: int
    filters: int
    window: int = 3
    stride: int = 1
    config: Path | None = None
    schedule: irc.Schedule | None = None

    def __str__(self) -> str:
        window = f"{self.window}x{self.window}" + f"/{self.stride}" * (self.stride > 1)
        return f"{self.side}², {self.channels}→{self.filters}, {window}"

    @property
    def shapes(self) -> tuple[tuple[int, ...], ...]:
        image = (1, self.channels, self.side, self.side)
        return image, (self.filters, self.channels, self.window, self.window)

    def module(self) -> ModuleOp:
        image, weights = (te.placeholder(shape, "int8") for shape in self.shapes)
        c, r, s = map(te.reduce_axis, self.shapes[1][1:], "crs")

        def element(n: Any, k: Any, y: Any, x: Any) -> Any:
            row, column = (
                at * self.stride + tap - self.window // 2 for at, tap in ((y, r), (x, s))
            )
            inside = te.all(row >= 0, row < self.side, column >= 0, column < self.side)
            pixel = te.where(inside, image[n, c, row, column], 0)
            total = te.sum(pixel.astype("int32") * weights[k, c, r, s].astype("int32"), [c, r, s])
            return te.minimum(te.maximum(total >> 8, 0), 127).astype("int8")

        side = -(-self.side // self.stride)
        return te.build(
            [image, weights], te.compute((1, self.filters, side, side), element, "conv")
        )

    def expected(self, image: Bytes, weights: Bytes) -> Bytes:
        """Doubles hold these sums exactly."""
        padded = np.pad(image[0].astype(np.float64), [(0, 0), *[(self.window // 2,) * 2] * 2])
        windows = sliding_window_view(padded, (self.window, self.window), (1, 2))
        windows = windows[:, :: self.stride, :: self.stride]
        sums = np.tensordot(weights.astype(np.float64), windows, ((1, 2, 3), (0, 3, 4)))
        return np.asarray(np.clip(sums.astype(np.int32) >> 8, 0, 127)[None], np.int8)

    def run(self) -> dict[str, Any]:
        """Gives the report, if the result is exact."""
        draw = np.random.default_rng(0).integers
        image, weights = (draw(-32, 32, shape, np.int8) for shape in self.shapes)
        kernel = irc.compile(
            self.module(), "vta-sim", schedule=self.schedule, vta_config=self.config
        )
        np.testing.assert_array_equal(kernel(image, weights), self.expected(image, weights))
        return dict(kernel.report)

    @property
    def floor(self) -> int:
        """The bytes of the results, and of the inputs and weights that they need, each once."""
        side = -(-self.side // self.stride)
        starts = range(-(self.window // 2), self.side - self.window // 2, self.stride)
        pairs = [(at + tap, tap) for at in starts for tap in range(self.window)]
        rows, taps = map(set, zip(*(p for p in pairs if 0 <= p[0] < self.side), strict=True))
        inputs, weights = self.channels * len(rows) ** 2, self.channels * len(taps) ** 2
        return inputs + self.filters * (weights + side**2)


TUTORIAL = Layer(14, 256, 256)
_TWO_THREADS = irc.Schedule.load(HERE / "tutorial.sched")
_ONE_THREAD = irc.Schedule([step for step in _TWO_THREADS.steps if step.primitive != "bind"])

LAYERS = {
    "C2": Layer(56, 64, 64),
    "C3": Layer(56, 64, 128, stride=2),
    "C4": Layer(56, 64, 128, window=1, stride=2),
    "C5": Layer(28, 128, 128),
    "C6": Layer(28, 128, 256, stride=2),
    "C7": Layer(28, 128, 256, window=1, stride=2),
    "C8": TUTORIAL,
    "C9": Layer(14, 256, 512, stride=2),
    "C10": Layer(14, 256, 512, window=1, stride=2),
    "C11": Layer(7, 512, 512),
    "5x5": Layer(14, 128, 128, window=5),
    "One pixel": Layer(1, 256, 256),
    "C8 on 32x32": replace(TUTORIAL, config=HERE / "block32.json"),
    "C8, tutorial, two threads": replace(TUTORIAL, schedule=_TWO_THREADS),
    "C8, tutorial, one thread": replace(TUTORIAL, schedule=_ONE_THREAD),
}


def row_of(name: str, report: dict[str, Any]) -> str:
    layer = LAYERS[name]
    moved = [report[f"{kind}_nbytes"] for kind in ("inp_load", "wgt_load", "out_store")]
    figures = [f"{n:,}" for n in (*moved, sum(moved))] + [f"{sum(moved) / layer.floor:.2f}"]
    figures += [f"{report['cycles']:,}", f"{report['utilisation']['gemm']:.1%}"]
    return f"| {' | '.join([name, str(layer), *figures])} |"


def main() -> None:
    print("| Layer | Shape | Input | Weights | Output | Total | Over the floor | Cycles | GEMM |")
    print("|---|---|" + "--:|" * 7)
    for name, layer in LAYERS.items():
        print(row_of(name, layer.run()), flush=True)


if __name__ == "__main__":
    main()
