"""Embeds the flowir core in Python.

    host.py CORE             speaks the driver protocol
    host.py CORE FLOW TEXT   runs a flow, with a Python function as the model
"""

import sys
from pathlib import Path

from lupa.lua54 import LuaRuntime

# With no encoding, Lua strings cross as bytes, so the core sees bad UTF-8 as it was sent.
lua = LuaRuntime(encoding=None, register_eval=False, register_builtins=False)


def serve(flowir) -> None:
    for line in sys.stdin.buffer:
        sys.stdout.buffer.write(flowir.handle(line.removesuffix(b"\n")) + b"\n")
        sys.stdout.buffer.flush()


def accepted(result):
    """The core refuses by returning nil and a failure, which lupa gives as a tuple."""
    value, failure = result if isinstance(result, tuple) else (result, None)
    if failure is not None:
        sys.exit(f"{failure.code.decode()}: {failure.message.decode()}")
    return value


def shout(_node, prompt: bytes, *_):
    return lua.table_from({b"text": prompt.decode().upper().encode()})


def run(flowir, path: str, text: str) -> None:
    flow = accepted(flowir.admit_flow(Path(path).read_bytes()))
    given, effects = lua.table_from({b"text": text.encode()}), lua.table_from({b"call": shout})
    print(accepted(flowir.run(flow, given, effects)).output.decode())


if __name__ == "__main__":
    match sys.argv[1:]:
        case [core]:
            serve(lua.execute(Path(core).read_bytes()))
        case [core, path, text]:
            run(lua.execute(Path(core).read_bytes()), path, text)
        case _:
            sys.exit(__doc__)
