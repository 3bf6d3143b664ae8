"""What the scheduler, the checks and the timing model know about one core of a Trainium device."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from irc.errors import Error, suggestion

Engine = Literal["tensor", "vector", "scalar", "gpsimd"]
ENGINES: tuple[Engine, ...] = ("tensor", "vector", "scalar", "gpsimd")

_RESERVED_SBUF_BYTES = 16_648
"""What AWS's own kernels leave alone in each partition on Trn2. Trn1 is taken to need the same."""


@dataclass(frozen=True)
class Overheads:
    """What instructions cost beyond their documented cycles. `docs/nki-sim.md` has the sources.

    The fitted ones come from measurements on Trn2, and Trn1 borrows them.
    """

    launch_ns: float = 10_500
    """Starting and ending a kernel. Fitted."""
    dma_issue_ns: float = 485
    """Making the descriptors of one DMA, however small. Fitted."""
    dma_full_issue_ns: float = 600
    """The same for a DMA over every partition."""
    dma_latency_ns: float = 1300
    """From the start of a DMA's issue to its first byte."""
    dma_run_bytes: int = 256
    """Each contiguous run of a DMA takes as long as this many bytes more."""
    matmul_cycles: int = 19
    """Changing the stationary operand, in each pass of the tensor engine. Fitted."""
    lane_cycles: int = 100
    """Starting an instruction on the vector, scalar or GpSimd engine."""


@dataclass(frozen=True)
class Trainium:
    """One NeuronCore. The sizes of memories are for one partition."""

    name: str
    generation: int
    """The version of the NeuronCore."""
    sbuf_bytes: int
    """What a kernel may use."""
    tensor_ghz: float
    vector_ghz: float
    scalar_ghz: float
    gpsimd_ghz: float
    dma_engine_bandwidth: float
    """Bytes in a nanosecond, for each DMA engine."""
    dma_engines: int = 16
    partitions: int = 128
    psum_banks: int = 8
    psum_bank_bytes: int = 2048
    max_axes: int = 5
    """Of a tile, with its partition axis."""
    max_stationary: int = 128
    max_moving: int = 512
    """The columns of a matmul's operands."""
    max_vector_transpose: int = 32
    overheads: Overheads = Overheads()

    def gigahertz(self, engine: Engine) -> float:
        clock: float = getattr(self, f"{engine}_ghz")
        return clock

    def psum_banks_for(self, size: int) -> int:
        """The banks that a tile of `size` bytes in each partition takes."""
        return -(-size // self.psum_bank_bytes)

    @property
    def transposes_exactly(self) -> bool:
        """Trn1's tensor engine transposes by a product, which spreads a NaN along its row."""
        return self.generation > 2

    @property
    def dma_bandwidth(self) -> float:
        """Bytes in a nanosecond, which is GB/s."""
        return self.dma_engines * self.dma_engine_bandwidth

    @property
    def peak_flops(self) -> float:
        """Of the tensor engine in a second, on 16-bit floats. On f32 it has a quarter of this."""
        return 2e9 * self.partitions * self.max_stationary * self.tensor_ghz


TRAINIUMS = {
    machine.name: machine
    for machine in (
        Trainium("trn1", 2, 192 * 1024 - _RESERVED_SBUF_BYTES, 2.8, 1.12, 1.4, 1.4, 17),
        Trainium("trn2", 3, 224 * 1024 - _RESERVED_SBUF_BYTES, 2.4, 0.96, 1.2, 1.2, 23),
    )
}
DEFAULT_TRAINIUM = "trn2"


def trainium_target(name: str | None = DEFAULT_TRAINIUM) -> Trainium:
    name = DEFAULT_TRAINIUM if name is None else name
    if name not in TRAINIUMS:
        known = ", ".join(TRAINIUMS)
        raise Error(f"unknown Trainium '{name}', expected {known}{suggestion(name, TRAINIUMS)}")
    return TRAINIUMS[name]
