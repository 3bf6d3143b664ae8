"""The verifier holds a kernel and its calls to what the dependence analysis relies on."""

import pytest

import irc

BUFFER = "memref<4xf32>"
KERNEL = f"""func.func private @copy(%a: {BUFFER}, %b: {BUFFER}) attributes {{irc.kernel}} {{
  irc_affine.for %i = 0 to 4 parallel {{
    %0 = irc_affine.load %a[3 - %i] : {BUFFER}
    irc_affine.store %0, %b[%i] : {BUFFER}
  }}
  return
}}"""


def calling(source, target, kernel=KERNEL, more=""):
    return f"""{kernel}
    func.func @caller(%x: {BUFFER}, %y: {BUFFER}, %t: tensor<4xf32>) {{
      %view = irc_affine.view %x : {BUFFER} to {BUFFER}
      %fixed = irc_affine.from_tensor %t : tensor<4xf32>
      func.call @copy({source}, {target}) : ({BUFFER}, {BUFFER}) -> ()
      return
    }}
    {more}"""


OUTER = f"""func.func @main(%x: {BUFFER}, %t: tensor<4xf32>) {{
  func.call @caller(%x, %x, %t) : ({BUFFER}, {BUFFER}, tensor<4xf32>) -> ()
  return
}}"""
WANTS_WEIGHT = KERNEL.replace(f"%a: {BUFFER}", f"%a: {BUFFER} {{irc.weight}}")
RECURSIVE = KERNEL.replace(
    "return", f"func.call @copy(%a, %b) : ({BUFFER}, {BUFFER}) -> ()\nreturn"
)
TAKES_MORE = KERNEL.replace("(%a:", "(%n: f32, %a:")


def test_a_buffer_that_a_kernel_writes_counts_as_written():
    kernel = irc.compile(calling("%x", "%y"), target="reference")
    assert [argument.written for argument in kernel.signature.arguments] == [False, True, False]


@pytest.mark.parametrize(
    "text, message",
    [
        (calling("%x", "%x"), "may overlap argument 0"),
        (calling("%x", "%view"), "may overlap argument 0"),
        (calling("%x", "%y", more=OUTER), "may overlap argument 0"),
        (calling("%x", "%fixed"), "cannot be a tensor's memory"),
        (calling("%fixed", "%y", WANTS_WEIGHT), "must be a constant"),
        (calling("%x", "%y", RECURSIVE), "cannot call a function"),
        (calling("%x", "%y", TAKES_MORE), "number of operands|has the type"),
        (calling("%x", "%y", KERNEL.replace("private ", "")), "is a private function"),
        (KERNEL.replace("4xf32", "?xf32"), "static shapes"),
    ],
    ids=range(9),
)
def test_a_broken_promise_is_refused(text, message):
    with pytest.raises(irc.Error, match=message):
        irc.parse(text)
