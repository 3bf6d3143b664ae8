"""Random reads through padding, in every element type, on rows from one lane to many registers."""

from random import Random

TYPES = ("f32", "f32", "f64", "f64", "f16", "i64", "i32", "i16", "i8")


def stencil(seed):
    """Its sums are of a few small integers, and so exact in any order."""
    random = Random(seed)
    element = random.choice(TYPES)
    is_float = element.startswith("f")
    rows, width = random.randint(1, 5), random.randint(1, random.choice([70, 420]))
    length = random.choice([random.randint(1, 420), width + random.randint(0, 9)])
    source, result = f"tensor<{rows}x{width}x{element}>", f"tensor<{rows + 1}x{length}x{element}>"
    three, add, most = ("3.0", "addf", "maximumf") if is_float else ("3", "addi", "maxsi")

    def read(name, tap=""):
        step = random.choice([1, 1, 1, 2, -1, 3])
        column = random.choice(["%j"] * 5 + ["%j floordiv 2", "%j mod 50"])
        shift = random.randint(-40, 8) + width * (step < 0)
        at = f"%i + {random.randint(-1, 1)}, ({column}) * {step} + {shift}{tap}"
        return f"{name} = irc_tensor.read %x[{at.replace('+ -', '- ')}] else {three} : {source}"

    if random.random() < 0.6:
        body, last = [read("%v0")], random.randint(0, 2)
        for n in range(1, last + 1):
            op = random.choice([add, add, most])
            body += [read(f"%a{n}"), f"%v{n} = arith.{op} %v{n - 1}, %a{n} : {element}"]
    else:
        taps, op, last = random.choice([2, 3, 7, 45, 133]), random.choice([add, most]), 0
        body = [
            f"%start = arith.constant {three} : {element}",
            f"%v0 = irc_tensor.reduce [%k: {taps}] {op}(%start) -> {element} {{",
            read("%a", f" + %k * {random.choice([1, 1, 9])}"),
            f"irc_tensor.yield %a : {element} }}",
        ]
    lines = "\n".join(body)
    return f"""func.func @main(%x: {source}) -> {result} {{
      %y = irc_tensor.compute "y" [%i: {rows + 1}, %j: {length}] -> {result} {{
        {lines}
        irc_tensor.yield %v{last} : {element}
      }}
      return %y : {result}
    }}"""
