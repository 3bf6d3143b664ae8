"""Classifies a picture with a pretrained ResNet-18, which irc compiles from tensor expressions.

    pip install '.[examples]'
    python examples/classify.py picture.jpg

The first run downloads the weights and compiles the network. Later ones find it in irc's cache.
"""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

import irc
from irc import builder as te
from irc.extras import missing_extra

try:
    from huggingface_hub import hf_hub_download
    from PIL import Image, ImageOps
    from safetensors.numpy import load_file
except ModuleNotFoundError as missing:
    sys.exit(str(missing_extra("examples", f"this example needs {missing.name}")))

Weights = dict[str, NDArray[np.float32]]

EPSILON = 1e-5
"""Of batch norm, as PyTorch has it."""


def padded(x: te.Tensor, margin: int, value: float, name: str) -> te.Tensor:
    channels, height, width = x.shape

    def element(c: te.Expr, h: te.Expr, w: te.Expr) -> te.Expr:
        inside = te.all(h >= margin, h < height + margin, w >= margin, w < width + margin)
        return te.where(inside, x[c, h - margin, w - margin], value)

    return te.compute((channels, height + 2 * margin, width + 2 * margin), element, f"{name}_pad")


def convolution(x: te.Tensor, weights: Weights, conv: str, norm: str, stride: int) -> te.Tensor:
    """A convolution and its batch norm, which becomes a scale of the filters and a bias."""
    scale = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + EPSILON)
    bias = te.constant(weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * scale)
    array, name = weights[f"{conv}.weight"], conv.replace(".", "_")
    filters, (count, channels, side, _) = (
        te.constant(array * scale[:, None, None, None]),
        array.shape,
    )
    shape = count, *((size - 1) // stride + 1 for size in x.shape[1:])
    x = padded(x, side // 2, 0, name) if side > 1 else x
    c, r, s = te.reduce_axis(channels, "c"), te.reduce_axis(side, "r"), te.reduce_axis(side, "s")

    def element(f: te.Expr, h: te.Expr, w: te.Expr) -> te.Expr:
        term = x[c, stride * h + r, stride * w + s] * filters[f, c, r, s]
        return te.sum(term, (c, r, s)) + bias[f]

    return te.compute(shape, element, name)


def max_pool(x: te.Tensor) -> te.Tensor:
    shape = x.shape[0], *((size - 1) // 2 + 1 for size in x.shape[1:])
    x, r, s = padded(x, 1, -np.inf, "pool"), te.reduce_axis(3, "r"), te.reduce_axis(3, "s")
    return te.compute(shape, lambda c, h, w: te.max(x[c, 2 * h + r, 2 * w + s], (r, s)), "pool")


def block(x: te.Tensor, weights: Weights, name: str) -> te.Tensor:
    stride = 2 if f"{name}.downsample.0.weight" in weights else 1
    y = te.maximum(convolution(x, weights, f"{name}.conv1", f"{name}.bn1", stride), 0)
    y = convolution(y, weights, f"{name}.conv2", f"{name}.bn2", 1)
    if stride > 1:
        x = convolution(x, weights, f"{name}.downsample.0", f"{name}.downsample.1", stride)
    return te.maximum(x + y, 0)


def resnet18(image: te.Tensor, weights: Weights) -> te.Tensor:
    """The logits. The weights have timm's names."""
    x = max_pool(te.maximum(convolution(image, weights, "conv1", "bn1", 2), 0))
    for name in (f"layer{layer}.{number}" for layer in (1, 2, 3, 4) for number in (0, 1)):
        x = block(x, weights, name)
    channels, height, width = x.shape
    h, w, k = te.reduce_axis(height, "h"), te.reduce_axis(width, "w"), te.reduce_axis(channels)
    mean = te.compute(channels, lambda c: te.sum(x[c, h, w], (h, w)) / (height * width), "mean")
    matrix, bias = te.constant(weights["fc.weight"]), te.constant(weights["fc.bias"])
    return te.compute(bias.shape, lambda n: te.sum(matrix[n, k] * mean[k], k) + bias[n], "fc")


def preprocess(path: Path, config: dict[str, Any]) -> NDArray[np.float32]:
    """Scales the shorter side, crops the centre and normalises, by the model's configuration."""
    with Image.open(path) as opened:
        picture = ImageOps.exif_transpose(opened).convert("RGB")
    side = config["input_size"][-1]
    shorter = int(side / config["crop_pct"])
    width, height = (size * shorter // min(picture.size) for size in picture.size)
    picture = picture.resize((width, height), Image.Resampling[config["interpolation"].upper()])
    left, top = round((width - side) / 2), round((height - side) / 2)
    pixels = np.asarray(picture.crop((left, top, left + side, top + side))) / 255
    normalised = (pixels - config["mean"]) / config["std"]
    return np.ascontiguousarray(normalised.transpose(2, 0, 1), np.float32)


def model_file(model: str, name: str) -> Path:
    """A file in a folder, or else in a repository of the Hugging Face Hub."""
    return Path(model, name) if Path(model).is_dir() else Path(hf_hub_download(model, name))


def config_of(model: str) -> Any:
    return json.loads(model_file(model, "config.json").read_bytes())


def labels_of(model: str) -> dict[str, str]:
    try:
        return dict(config_of(model)["id2label"])
    except Exception as error:  # The classes have numbers all the same.
        print(f"warning: no class names from '{model}': {error!r}", file=sys.stderr)
        return {}


def main() -> None:
    parser = ArgumentParser(description="Prints the five likeliest ImageNet classes of a picture.")
    parser.add_argument("picture", type=Path)
    parser.add_argument(
        "--model",
        default="timm/resnet18.a1_in1k",
        help="a repository or a folder with config.json and model.safetensors (%(default)s)",
    )
    parser.add_argument(
        "--labels",
        default="microsoft/resnet-50",
        help="a repository or a folder whose config.json has id2label (%(default)s)",
    )
    flags = parser.parse_args()
    try:
        config = config_of(flags.model)
        if config.get("architecture") != "resnet18":
            sys.exit(f"error: '{flags.model}' is not one of timm's resnet18 models")
        pixels = preprocess(flags.picture, config["pretrained_cfg"])
        weights = load_file(model_file(flags.model, "model.safetensors"))
    except Exception as error:  # The Hub's client, Pillow and safetensors each have their own.
        sys.exit(f"error: {error}")
    labels = labels_of(flags.labels)

    image = te.placeholder(pixels.shape, name="image")
    kernel = irc.compile(te.build(image, resnet18(image, weights)))
    start = perf_counter()
    logits = kernel(pixels)
    seconds = perf_counter() - start

    powers = np.exp(logits - logits.max())
    for best in np.argsort(-logits)[:5]:
        print(f"{powers[best] / powers.sum():6.1%}  {labels.get(str(best), f'class {best}')}")
    compiling, cache = sum(kernel.report["compile_seconds"].values()), kernel.report["cache"]
    print(f"compile: {compiling:.1f} s (cache {cache}); first call: {1000 * seconds:.1f} ms")


if __name__ == "__main__":
    main()
