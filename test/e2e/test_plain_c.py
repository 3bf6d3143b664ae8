"""The C printer by itself: its text is C99, and nothing in it is undefined."""

import ctypes
import subprocess

import numpy as np
import pytest
from scalar_ops import BITS, all_ops, check_all_ops, in_a_loop

import irc
from irc.backends.c.arithmetic import INCLUDES
from irc.backends.c.body import Body, Unit
from irc.dialects.functions import entry_of, set_numerics


@pytest.fixture
def built(outside_tool, tmp_path):
    """A function on buffers, built so that undefined behaviour is reported on standard error."""

    def build(text):
        module, unit = irc.parse(text), Unit()
        set_numerics(module, "strict")
        function = entry_of(module)
        body = Body(unit, function)
        parameters = [body.parameter(a, body.writer.name(a.name_hint), True) for a in function.args]
        body.emit(function.body.block.ops)
        body.writer.line("return 0;")
        parts = [INCLUDES, *unit.helpers.values(), body.writer.function("int f", parameters)]
        (tmp_path / "f.c").write_text("\n".join(parts))
        flags = ["-std=c99", "-Wall", "-Werror", "-fsanitize=undefined,float-cast-overflow"]
        command = [outside_tool("gcc"), *flags, "-shared", "-fPIC", "f.c", "-o", "f.so", "-lm"]
        subprocess.run(command, cwd=tmp_path, check=True)
        f = ctypes.CDLL(str(tmp_path / "f.so")).f
        return lambda *arrays: f(*(ctypes.c_void_p(array.ctypes.data) for array in arrays))

    return build


@pytest.mark.parametrize("type", BITS)
def test_every_scalar_op(type, built, capfd):
    check_all_ops(built(in_a_loop(all_ops(type), type)), type)
    assert capfd.readouterr().err == ""


def test_a_check_on_wrapping_indices_returns_its_status(built, capfd):
    function = built("""func.func @main(%at: memref<2xindex>, %x: memref<4xi8>) {
      %a = irc_affine.load %at[0] : memref<2xindex>
      %b = irc_affine.load %at[1] : memref<2xindex>
      %is_small = irc_affine.test %a * 2 + %b <= 9
      cf.assert %is_small, "too large"
      %one = arith.constant 1 : i8
      irc_affine.store %one, %x[%a - %b] : memref<4xi8>
      return
    }""")
    x = np.zeros(4, np.int8)
    pairs = [(4, 1), (4, 2), (2**62, 2**62), (-(2**63), 1), (-(2**63) + 1, -(2**63))]
    assert [function(np.array(pair), x) for pair in pairs] == [0, 1, 1, 2, 0]
    assert x.tolist() == [0, 1, 0, 1] and capfd.readouterr().err == ""
