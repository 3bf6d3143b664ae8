"""The upstream ops that irc reads and writes.

`builtin`, `func`, `arith`, `math` and `cf` are xDSL's. The rest are defined here, under upstream's
names and with the operands, regions and properties of MLIR 22's generic form.
"""

from xdsl.dialects.builtin import Builtin
from xdsl.dialects.cf import Cf
from xdsl.dialects.func import Func

from irc.dialects.upstream.affine import Affine
from irc.dialects.upstream.linalg import Linalg
from irc.dialects.upstream.memref import Bufferization, MemRef
from irc.dialects.upstream.scalars import LLVM, UB, Arith, Math
from irc.dialects.upstream.scf import Scf
from irc.dialects.upstream.tensor import Tensor
from irc.dialects.upstream.tm_tensor import TmTensor

DIALECTS = (
    *(Builtin, Func, Cf, Arith, Math, LLVM, UB),
    *(Tensor, Linalg, Affine, Scf, MemRef, Bufferization, TmTensor),
)
