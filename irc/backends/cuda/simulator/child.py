"""The process in which a simulation runs, so that nothing it does can harm the caller.

It is a script that imports little, and so starts quickly. Its folder holds the libraries, the
request, and a file for each array.
"""

from __future__ import annotations

import ctypes
import json
import os
import signal
import sys


def main(folder: str, request_name: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler would wait for the kernel.
    os.chdir(folder)
    with open(request_name, "rb") as stream:  # noqa: PTH123
        request = json.load(stream)
    engine = ctypes.CDLL(f"./{request['engine']}")
    function = ctypes.CDLL(f"./{request['library']}")[request["symbol"]]
    engine.cuda_sim_add_argument.restype = ctypes.c_void_p

    def call(name: str, *values: str | int) -> int:
        converted = (v.encode() if isinstance(v, str) else ctypes.c_size_t(v) for v in values)
        return int(getattr(engine, name)(*converted))

    engine.cuda_sim_start(os.open(request["report"], os.O_WRONLY), function)
    for declaration in request["declarations"]:
        call(*declaration)

    memory = {}
    for name, size, _ in request["arrays"]:
        address = call("cuda_sim_add_argument", size, name)
        memory[name] = (ctypes.c_char * size).from_address(address)
        with open(name, "rb") as stream:  # noqa: PTH123
            stream.readinto(memory[name])

    arguments = [
        memory[value] if kind == "array" else getattr(ctypes, kind)(value)
        for kind, value in request["arguments"]
    ]
    status = function(*arguments)

    for name, _, is_writable in request["arrays"]:
        if is_writable:
            with open(name, "r+b") as output:  # noqa: PTH123
                output.write(memory[name])
    call("cuda_sim_finish", status)


if __name__ == "__main__":
    main(*sys.argv[1:])
