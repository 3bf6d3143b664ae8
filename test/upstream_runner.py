"""Runs upstream MLIR on NumPy arrays, with nothing of irc's between the text and the result.

    with upstream_kernel(mlir_opt, text) as kernel:
        results = kernel(*arrays)  # A list. Memrefs change in place; a scalar is a 0-d array.

`mlir-opt` and `mlir-translate` make LLVM IR, and a child process runs it, which contains a crash.
"""

import ctypes
import pickle
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np

LOWERING = (
    "--one-shot-bufferize=bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--convert-vector-to-llvm",
    "--convert-math-to-llvm",
    "--convert-math-to-libm",
    "--arith-expand",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
)
"""The passes that docs/export.md gives."""

DTYPES = {"f": "float{}", "bf": "bfloat{}", "i": "int{}"}
LLVM_TYPES = {"float16": "half", "bfloat16": "bfloat", "float32": "float", "float64": "double"}


def tool(*command, text):
    done = subprocess.run(command, input=text, capture_output=True, check=False, timeout=120)
    assert done.returncode == 0, f"{command[0]} gave {done.returncode}:\n{done.stderr.decode()}"
    return done.stdout


@contextmanager
def upstream_kernel(mlir_opt, text, entry="main"):
    translate = Path(mlir_opt).resolve().with_name("mlir-translate")
    lowered = tool(mlir_opt, *LOWERING, text=text.encode())
    llvm = tool(translate, "--mlir-to-llvmir", text=lowered).decode()
    runtime = sorted(translate.parents[1].glob("lib/libmlir_c_runner_utils.*"))[:1]
    outputs = re.search(rf"@{entry}\(.*?\)(?: -> (.*?))? (?:attributes )?{{", text, re.DOTALL)[1]
    results = [parse_type(type) for type in re.findall(r"\w+(?:<.*?>)?", outputs or "")]

    def send(message):
        pickle.dump(message, child.stdin)
        child.stdin.flush()

    def kernel(*arguments):
        arrays = [np.asarray(argument) for argument in arguments]
        send(arrays)
        assert child.stdout.peek(1), f"the program ended with the status {child.wait()}"
        returned, changed = pickle.load(child.stdout)
        for array, after in zip(arrays, changed, strict=True):
            if array.tobytes() != after.tobytes():
                array[...] = after
        return returned

    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, __file__], stdin=pipe, stdout=pipe) as child:
        send((llvm, entry, runtime, results))
        yield kernel


def parse_type(text):
    """The rank, which is None for a scalar, and the name of the element type in NumPy."""
    shaped, sizes, element = re.fullmatch(r"(\w+<)?((?:[\d?]+x)*)(\w+)>?", text).groups()
    kind, bits = re.fullmatch(r"(\D+)(\d+)", element.replace("index", "i64")).groups()
    return sizes.count("x") if shaped else None, "bool" if bits == "1" else DTYPES[kind].format(
        bits
    )


# The child process


def llvm_type(rank, dtype):
    if rank is None:
        return LLVM_TYPES.get(dtype) or ("i1" if dtype == "bool" else f"i{dtype[3:]}")
    return "{ ptr, ptr, i64" + f", [{rank} x i64]" * 2 * (rank > 0) + " }"


def wrapper(llvm, entry, results):
    """A function that takes the address of each of `entry`'s arguments, then of each result."""
    returns, parameters = re.search(rf"define (.*) @{entry}\((.*?)\) ", llvm).groups()
    types = [parameter.split()[0] for parameter in parameters.split(", ") if parameter]
    lines = []
    for n in range(len(types) + len(results)):
        lines += [f"%s{n} = getelementptr ptr, ptr %slots, i64 {n}", f"%p{n} = load ptr, ptr %s{n}"]
    lines += [f"%a{n} = load {type}, ptr %p{n}" for n, type in enumerate(types)]
    arguments = ", ".join(f"{type} %a{n}" for n, type in enumerate(types))
    lines.append(f"{'%r = ' * bool(results)}call {returns} @{entry}({arguments})")
    for n, result in enumerate(results):
        if several := len(results) > 1:
            lines.append(f"%r{n} = extractvalue {returns} %r, {n}")
        lines.append(f"store {llvm_type(*result)} %r{n if several else ''}, ptr %p{len(types) + n}")
    return types, "\n".join(["define void @run.wrapper(ptr %slots) {", *lines, "ret void", "}"])


def words_of(array):
    """A memref as LLVM takes it: two pointers, an offset, the sizes and the strides."""
    strides = [np.prod(array.shape[dim + 1 :], dtype=np.int64) for dim in range(array.ndim)]
    words = [array.ctypes.data, array.ctypes.data, 0, *array.shape, *strides]
    return [np.array(word, np.int64) for word in words]


def array_at(words, rank, dtype):
    if rank is None:
        return words.view(dtype)[0, ...]
    dtype, (_, data, offset, *rest) = np.dtype(dtype), words.tolist()
    shape = rest[:rank]
    size = int(np.prod(shape)) * dtype.itemsize
    return np.frombuffer(ctypes.string_at(data + offset * dtype.itemsize, size), dtype).reshape(
        shape
    )


def link(llvm, runtime):
    from llvmlite import binding

    for library in runtime:  # It has memrefCopy, and the conversions to bf16.
        ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL)
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_default_triple().create_target_machine(
        binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten(), opt=0, jit=True
    )
    code = machine.emit_object(binding.parse_assembly(llvm))
    builder = binding.JITLibraryBuilder().add_object_img(code).add_current_process()
    return builder.export_symbol("run.wrapper").link(binding.create_lljit_compiler(), "program")


def serve(requests, replies):
    """Links one program, then calls it with each list of arguments that follows."""
    llvm, entry, runtime, results = pickle.load(requests)
    if any(dtype == "bfloat16" for _, dtype in results):
        import ml_dtypes  # noqa: F401
    types, calling = wrapper(llvm, entry, results)
    library = link(f"{llvm}\n{calling}", runtime)
    while requests.peek(1):
        arrays, cells = [np.array(array, order="C") for array in pickle.load(requests)], []
        for array in arrays:
            cells += words_of(array) if types[len(cells)] == "ptr" else [array]
        assert len(cells) == len(types), "the arguments do not fit the function"
        outputs = [np.zeros(3 + 2 * (rank or 0), np.int64) for rank, _ in results]
        slots = np.array([cell.ctypes.data for cell in cells + outputs], np.int64)
        ctypes.CFUNCTYPE(None, ctypes.c_void_p)(library["run.wrapper"])(slots.ctypes.data)
        returned = [array_at(words, *type) for words, type in zip(outputs, results, strict=True)]
        pickle.dump((returned, arrays), replies)
        replies.flush()


if __name__ == "__main__":
    serve(sys.stdin.buffer, sys.stdout.buffer)
