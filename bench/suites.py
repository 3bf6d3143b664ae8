"""The shapes that are timed. A workload is built only when its turn comes."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from bench.networks import Network, conv_chain, minilm, mobilenet_v2, resnet, vgg
from bench.operators import (
    Window,
    Workload,
    add,
    batch_norm,
    conv,
    dense,
    depthwise,
    layer_norm,
    matmul,
    pool,
    row_sums,
    softmax,
    transpose,
)

Suite = Mapping[str, Callable[[], Workload | Network]]

MATMUL: Suite = {
    "matmul-64": lambda: matmul(64, 64, 64),
    "matmul-256": lambda: matmul(256, 256, 256),
    "matmul-1024": lambda: matmul(1024, 1024, 1024),
    "matmul-2048": lambda: matmul(2048, 2048, 2048),
    "matmul-1000x997x513": lambda: matmul(1000, 997, 513),
    "dense-128x3072x768": lambda: dense(128, 3072, 768),
}

CONV: Mapping[str, Callable[[], Workload]] = {
    "conv-512x7-valid": lambda: conv(512, 512, 7, Window(valid=True)),
    "conv-256x14": lambda: conv(256, 256, 14, Window()),
    "conv-16x64": lambda: conv(16, 16, 64, Window()),
    "conv-64x64": lambda: conv(64, 64, 64, Window()),
    "conv-256x64": lambda: conv(256, 256, 64, Window()),
    "conv-stem": lambda: conv(3, 64, 224, Window(7, stride=2)),
    "conv-stride2": lambda: conv(64, 128, 56, Window(stride=2)),
    "conv-1x1": lambda: conv(256, 64, 56, Window(1)),
    "conv-odd": lambda: conv(27, 45, 37, Window()),
}

MEMORY: Suite = {
    "add-4m": lambda: add([2**22], [2**22]),
    "broadcast-add-1024": lambda: add([1024, 1], [1024, 1024]),
    "depthwise-128x64": lambda: depthwise(128, 64, Window()),
    "max-pool-128x64": lambda: pool("max", 128, 64, Window()),
    "avg-pool-128x64": lambda: pool("average", 128, 64, Window()),
    "batch-norm-128x28": lambda: batch_norm(128, 28),
    "softmax-1024x1000": lambda: softmax(1024, 1000),
    "layer-norm-512x768": lambda: layer_norm(512, 768),
}

OTHER: Suite = {
    "matmul-383x129x771": lambda: matmul(383, 129, 771),
    "matmul-8x2048x1024": lambda: matmul(8, 2048, 1024),
    "matmul-4096x24x256": lambda: matmul(4096, 24, 256),
    "generic-kmn-512": lambda: matmul(512, 512, 512, loops="kmn"),
    "generic-nkm-at-384": lambda: matmul(384, 384, 384, loops="nkm", transposed="a"),
    "generic-mnk-bt-640": lambda: matmul(640, 640, 640, loops="mnk", transposed="b"),
    "batch-matmul-12x128": lambda: matmul(128, 128, 64, batch=12),
    "resnet-128x28": lambda: conv(128, 128, 28, Window()),
    "resnet-1x1-1024x14": lambda: conv(1024, 256, 14, Window(1)),
    "mobilenet-1x1-24x56": lambda: conv(24, 144, 56, Window(1)),
    "conv-batch4-64x28": lambda: conv(64, 64, 28, Window(), batch=4),
    "conv-dilated-64x33": lambda: conv(64, 64, 33, Window(dilation=2)),
    "conv-5x5-48x35": lambda: conv(48, 64, 35, Window(5)),
    "conv-nhwc-64x56": lambda: conv(64, 64, 56, Window(), nhwc=True),
    "depthwise-s2-96x112": lambda: depthwise(96, 112, Window(stride=2)),
    "max-pool-s2-64x112": lambda: pool("max", 64, 112, Window(stride=2)),
    "avg-pool-2x2-128x56": lambda: pool("average", 128, 56, Window(2, stride=2)),
    "row-sums-2048x1000": lambda: row_sums(2048, 1000),
    "transpose-1000x1500": lambda: transpose(1000, 1500),
}

NETWORKS: dict[str, Callable[[], Network]] = {
    "resnet-18": lambda: resnet((2, 2, 2, 2)),
    "resnet-50": lambda: resnet((3, 4, 6, 3), bottlenecks=True),
    "mobilenet-v2": mobilenet_v2,
    "vgg-11-features": lambda: vgg((1, 1, 2, 2, 2)),
    "conv-chain-16x512": lambda: conv_chain(16, 512, depth=4),
    "minilm-100-tokens": lambda: minilm(100),
}

CALL: Suite = {"call-overhead": lambda: add([1], [1])}

RACES: dict[str, Suite] = {
    "matmul": MATMUL,
    "conv": CONV,
    "memory": MEMORY,
    "other": OTHER,
    "networks": NETWORKS,
    "call": CALL,
}
"""The suites in which irc runs beside its peers."""

FUSIONS = {name: NETWORKS[name] for name in ("conv-chain-16x512", "mobilenet-v2")}
"""The networks that are timed with and without the fusion of layers."""

COLD_COMPILES: Suite = {
    name: {**MATMUL, **CONV, **MEMORY, **NETWORKS}[name]
    for name in ("matmul-1000x997x513", "conv-256x14", "conv-odd", "depthwise-128x64", "resnet-18")
}

GPU: dict[str, Suite] = {
    "matmul": {
        "matmul-1024": lambda: matmul(1024, 1024, 1024),
        "matmul-2048": lambda: matmul(2048, 2048, 2048),
        "matmul-4096": lambda: matmul(4096, 4096, 4096),
        "matmul-3000x2997x1513": lambda: matmul(3000, 2997, 1513),
        "batch-matmul-96x512": lambda: matmul(512, 512, 64, batch=96),
    },
    "conv": {
        "conv-stem": lambda: conv(3, 64, 224, Window(7, stride=2), batch=8),
        "conv-64x56": lambda: conv(64, 64, 56, Window(), batch=32),
        "conv-256x14": lambda: conv(256, 256, 14, Window(), batch=64),
        "conv-stride2": lambda: conv(64, 128, 56, Window(stride=2), batch=32),
        "conv-1x1": lambda: conv(256, 64, 56, Window(1), batch=32),
    },
    # Each moves several times what an L2 cache holds.
    "memory": {
        "add-32m": lambda: add([2**25], [2**25]),
        "broadcast-add-8192": lambda: add([8192, 1], [8192, 4096]),
        "depthwise-512x256": lambda: depthwise(512, 256, Window()),
        "max-pool-512x256": lambda: pool("max", 512, 256, Window()),
        "batch-norm-512x256": lambda: batch_norm(512, 256),
        "softmax-32768x1000": lambda: softmax(32768, 1000),
        "layer-norm-32768x1024": lambda: layer_norm(32768, 1024),
        "transpose-8192x4096": lambda: transpose(8192, 4096),
    },
    "networks": {"resnet-18": NETWORKS["resnet-18"]},
}
"""Those of `make bench-gpu`."""
