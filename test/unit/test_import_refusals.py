"""What the import leaves, and how `check_lowerable` reports it."""

import pytest

import irc
from irc.dialects.functions import entry_of, is_strict
from irc.errors import Error
from irc.frontends.upstream import check_lowerable, import_upstream
from irc.syntax.parser import parse
from irc.syntax.printer import to_text


def problems(text):
    """Each problem's line and message. They are the same before the import and after it."""
    module, found = parse(text), []
    for _ in range(2):
        before = to_text(module)
        with pytest.raises(Error) as caught:
            check_lowerable(entry_of(module))
        assert to_text(module) == before
        found.append([(d.position.line, d.message) for d in caught.value.diagnostics])
        import_upstream(module)
    assert to_text(module) == before
    assert found[0] == found[1]
    return found[0]


def test_everything_is_reported_at_once():
    text = """func.func @main(%d: tensor<?xi4>, %s: memref<4xf32, strided<[2]>>, %t: tensor<f32>) {
      %c1 = arith.constant 1 : index
      %a = "other.thing"() : () -> f32
      %b = arith.addi %d, %d : tensor<?xi4>
      %c = arith.constant 1 : i128
      %g = memref.get_global @state : memref<4xf32>
      %e = arith.constant dense_resource<__elided__> : tensor<4xf32>
      func.call @outside() : () -> ()
      func.call @again() : () -> ()
      %f = scf.for %i = %c1 to %c1 step %c1 iter_args(%x = %t) -> tensor<f32> {
        %y:2 = arith.mulsi_extended %c1, %c1 : index
        scf.yield %x : tensor<f32>
      }
      %k = memref.get_global @table : memref<4xf32>
      memref.store %a, %k[%c1] : memref<4xf32>
      return
    }
    memref.global "private" @state : memref<4xf32> = dense<0.0>
    memref.global "private" constant @table : memref<4xf32> = dense<0.0>
    func.func private @outside()
    func.func private @again() {
      func.call @again() : () -> ()
      return
    }"""
    expected = [
        (1, "argument 0 of @main: the type i4 is not supported"),
        (1, "does not have the identity layout"),
        (3, "'other.thing': irc has no lowering for it"),
        (4, "'arith.addi': the type i4 is not supported"),
        (5, "the type i128 is not supported"),
        (6, "the global @state is mutable"),
        (7, "its data is not in the file"),
        (8, "@outside is an external function"),
        (9, "@again is recursive"),
        (10, "'scf.for': it carries tensor<f32>"),
        (11, "'arith.mulsi_extended': irc has no lowering for it"),
        (15, "it writes to a tensor or a constant"),
    ]
    for (line, message), (expected_line, part) in zip(problems(text), expected, strict=True):
        assert line == expected_line and part in message


def test_a_foreign_op_in_a_body_is_reported_where_it_stands():
    text = """func.func @main(%t: tensor<4xf32>) -> tensor<4xf32> {
      %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
        outs(%t : tensor<4xf32>) {
      ^bb0(%x: f32):
        %y = "other.thing"(%x) : (f32) -> f32
        linalg.yield %y : f32
      } -> tensor<4xf32>
      return %r : tensor<4xf32>
    }"""
    assert problems(text) == [(5, "cannot compile 'other.thing': irc has no lowering for it")]


def test_a_directed_rounding_is_reported():
    text = """func.func @main(%t: tensor<4xf32>) -> tensor<4xf16> {
      %r = arith.truncf %t toward_zero : tensor<4xf32> to tensor<4xf16>
      return %r : tensor<4xf16>
    }"""
    ((line, message),) = problems(text)
    assert line == 2 and "rounds only to the nearest" in message


def test_a_view_that_escapes_is_reported():
    text = """func.func @main(%a: memref<4xf32>) -> memref<2xf32, strided<[1]>> {
      %v = memref.subview %a[0] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1]>>
      return %v : memref<2xf32, strided<[1]>>
    }"""
    assert [line for line, _ in problems(text)] == [1, 2]


def test_calls_that_multiply_stop_at_a_limit(monkeypatch):
    monkeypatch.setattr("irc.frontends.upstream.func.MAX_INLINED_OPS", 100)
    text = "func.func private @f0(%x: f32) -> f32 {\n%y = arith.negf %x : f32\nreturn %y : f32\n}"
    for n in range(1, 30):
        text += f"""func.func {"@main" if n == 29 else f"private @f{n}"}(%x: f32) -> f32 {{
          %y = func.call @f{n - 1}(%x) : (f32) -> f32
          %z = func.call @f{n - 1}(%y) : (f32) -> f32
          return %z : f32
        }}\n"""
    module = parse(text)
    import_upstream(module)
    with pytest.raises(Error, match="a function of more than 100 ops"):
        check_lowerable(entry_of(module))


def test_compile_tells_why_a_call_is_left():
    text = """func.func private @again(%x: f32) -> f32 {
      %y = func.call @again(%x) : (f32) -> f32
      return %y : f32
    }
    func.func @main(%x: f32) -> f32 {
      %y = func.call @again(%x) : (f32) -> f32
      return %y : f32
    }"""
    with pytest.raises(Error, match="@again is recursive"):
        irc.compile(text)


def test_a_strict_callee_makes_its_caller_strict():
    module = parse("""func.func private @exact() attributes {irc.numerics = "strict"} {
      return
    }
    func.func @main() {
      func.call @exact() : () -> ()
      return
    }""")
    import_upstream(module)
    assert is_strict(entry_of(module))
