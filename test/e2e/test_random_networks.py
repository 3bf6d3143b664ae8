"""Random networks give the reference's result under the schedule for each kind of CPU."""

import os

import numpy as np
import pytest
from random_convnets import ConvNetwork
from random_programs import Network

import irc
from irc.dialects.functions import set_numerics
from irc.targets.cpu import CPUS

SEEDS = range(*map(int, os.environ.get("IRC_SEEDS", "0:40").split(":")))
DEEP_SEEDS = range(*map(int, os.environ.get("IRC_SEEDS", "0:8").split(":")))


def small_integers(kernel, seed):
    """Sums of their products are exact, so the order of a reduction cannot show."""
    random = np.random.default_rng(seed)
    return [
        random.integers(-3, 4, argument["shape"]).astype(argument["dtype"])
        for argument in kernel.report["signature"]["arguments"]
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_network(seed):
    text = Network(seed).text
    strict = seed % 5 == 0 or "f16" in text
    numerics = "strict" if strict else "fast"
    reference = irc.compile(text, target="reference", numerics=numerics)
    inputs = small_integers(reference, seed)

    module = irc.parse(text)
    set_numerics(module, numerics)
    cpu, threads = list(CPUS)[seed % len(CPUS)], 1 + seed % 3
    irc.run_pipeline(module, f"irc-cpu{{cpu={cpu} threads={threads}}}")
    got, want = irc.compile(module, threads=threads)(*inputs), reference(*inputs)

    got, want = got.astype(np.float64), want.astype(np.float64)
    tolerance = 0 if strict else 1e-6 * np.abs(want).max() * (text.count("xf32>") > 0)
    np.testing.assert_allclose(got, want, rtol=0, atol=tolerance)


@pytest.mark.parametrize("seed", DEEP_SEEDS)
@pytest.mark.slow
def test_a_random_convolutional_network(seed):
    network, random = ConvNetwork(seed), np.random.default_rng(seed)
    reference = irc.compile(network.text, target="reference")
    (image,) = reference.signature.arguments
    x = random.standard_normal([size or 3 for size in image.shape]).astype(image.dtype)

    module = irc.parse(network.text)
    cpu, threads = list(CPUS)[seed % len(CPUS)], 1 + seed % 3
    irc.run_pipeline(module, f"irc-cpu{{cpu={cpu} threads={threads}}}")
    results = irc.compile(module, threads=threads)(x), reference(x)

    tolerance = 1e-4 if network.element == "f32" else 1e-12
    for got, want in zip(*results, strict=True) if network.other_results else [results]:
        np.testing.assert_allclose(got, want, rtol=0, atol=tolerance * max(abs(want).max(), 1))
