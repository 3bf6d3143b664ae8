"""How the windows of a convolution or a pool lie on an image."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from irc.frontends.onnx.emitter import Emitter
from irc.frontends.onnx.operators.movement import padded
from irc.frontends.onnx.values import Tensor
from irc.index import Index
from irc.wording import counted

AutoPad = Literal["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]
Sizes = Sequence[int] | None


@dataclass(frozen=True)
class Slide:
    """The windows along one spatial axis. `before` and `after` are the padding that is stated."""

    count: int
    taps: int
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0

    @property
    def span(self) -> int:
        """The padded elements that the windows reach over."""
        return (self.count - 1) * self.stride + (self.taps - 1) * self.dilation + 1

    def at(self, window: Index, tap: Index) -> Index:
        """A position in the padded image."""
        return window * self.stride + tap * self.dilation


def spatial_rank(node: Emitter, x: Tensor) -> int:
    node.require(x.rank >= 3, f"expected a batch of images, got the shape {list(x.shape)}")
    return x.rank - 2


def per_axis(node: Emitter, name: str, given: Sizes, count: int, least: int) -> Sequence[int]:
    """An attribute that has `count` values, each `least` by default."""
    values = [least] * count if given is None else list(given)
    fits = len(values) == count and min(values) >= least
    node.require(
        fits, f"{name} must be {counted(count, 'value')} of at least {least}, got {values}"
    )
    return values


def stated_pads(node: Emitter, pads: Sizes, rank: int, auto_pad: AutoPad) -> list[tuple[int, int]]:
    values = per_axis(node, "pads", pads, 2 * rank, 0)
    node.require(auto_pad == "NOTSET" or not any(values), "it has both pads and auto_pad")
    return list(zip(values[:rank], values[rank:], strict=True))


def halves(total: int, auto_pad: AutoPad) -> tuple[int, int]:
    smaller, larger = total // 2, total - total // 2
    return (smaller, larger) if auto_pad == "SAME_UPPER" else (larger, smaller)


def slides_of(
    node: Emitter,
    x: Tensor,
    kernel: Sequence[int],
    strides: Sizes,
    dilations: Sizes,
    pads: Sizes,
    auto_pad: AutoPad,
    ceil_mode: int = 0,
) -> list[Slide]:
    rank, slides = spatial_rank(node, x), []
    for size, taps, stride, dilation, (before, after) in zip(
        x.shape[2:],
        per_axis(node, "kernel_shape", kernel, rank, 1),
        per_axis(node, "strides", strides, rank, 1),
        per_axis(node, "dilations", dilations, rank, 1),
        stated_pads(node, pads, rank, auto_pad),
        strict=True,
    ):
        reach = (taps - 1) * dilation + 1
        if auto_pad.startswith("SAME"):
            count = -(-size // stride)
            before, after = halves(max((count - 1) * stride + reach - size, 0), auto_pad)
        else:
            room = before + size + after - reach
            count = room // stride + 1
            # One more window hangs over the end, unless it would start in the padding.
            if ceil_mode and auto_pad == "NOTSET":
                count = -(-room // stride) + 1
                count -= (count - 1) * stride >= before + size
            node.require(
                count > 0, f"a window of {reach} does not fit in {counted(room + reach, 'element')}"
            )
        slides.append(Slide(count, taps, stride, dilation, before, after))
    return slides


def with_margins(node: Emitter, x: Tensor, slides: Sequence[Slide], filler: float) -> Tensor:
    """`x` with all that its windows reach."""
    pairs = zip(slides, x.shape[2:], strict=True)
    sizes = [max(slide.before + size + slide.after, slide.span) for slide, size in pairs]
    before = [0, 0, *(slide.before for slide in slides)]
    return padded(node, x, before, (*x.shape[:2], *sizes), filler, "pad")


def window_axes(slides: Sequence[Slide]) -> dict[str, int]:
    return dict(zip(_names("dhw", len(slides)), (s.count for s in slides), strict=True))


def tap_axes(slides: Sequence[Slide]) -> dict[str, int]:
    return dict(zip(_names("trs", len(slides)), (s.taps for s in slides), strict=True))


def _names(letters: str, rank: int) -> Sequence[str]:
    return letters[-rank:] if rank <= len(letters) else [f"{letters[0]}{n}" for n in range(rank)]
