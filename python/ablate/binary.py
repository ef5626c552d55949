"""Finds the `ablate` program and calls it."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

StrPath = str | os.PathLike[str]


class AblateError(Exception):
    """ablate refused its input, could not be found, or ended without a result."""


class AblateWarning(UserWarning):
    """A check or a run failed. The other rows stand."""


class Outcome(NamedTuple):
    output: str
    failure: str | None  # ablate's message, if a check or a run failed


def find_binary(binary: StrPath | None = None) -> str:
    name = os.fspath(binary or os.environ.get("ABLATE_BINARY") or "ablate")
    if found := shutil.which(os.path.expanduser(name)):
        return found
    if binary or os.environ.get("ABLATE_BINARY"):
        origin = "binary" if binary else "ABLATE_BINARY"
        raise AblateError(f"{origin} names '{name}', which is not a program")
    raise AblateError(
        "the ablate program is not on PATH, and this package does not include it. Install it with "
        "`tools/bazel run //:install -- ~/.local`, then set PATH or ABLATE_BINARY, or pass binary="
    )


def call(arguments: Sequence[str], binary: StrPath | None, quiet: bool) -> Outcome:
    """Passes the program's output through `sys.stdout` and `sys.stderr`, which notebooks show."""
    last_lines: deque[str] = deque(maxlen=50)

    def relay(lines: Iterable[str]) -> None:
        for line in lines:
            last_lines.append(line)
            if not quiet:
                print(line, end="", file=sys.stderr, flush=True)

    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stdout:
        with subprocess.Popen(
            [find_binary(binary), *arguments],
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as process:
            assert process.stderr is not None
            try:
                relay(process.stderr)
                process.wait()
            except BaseException:
                # Not SIGINT: a terminal has sent one already, and a second skips the checkpoints.
                process.terminate()
                relay(process.stderr)
                process.wait()
                raise
            finally:
                process.kill()  # only a second Ctrl-C finds it still running
        stdout.seek(0)
        output = stdout.read()

    if not quiet:
        print(output, end="", flush=True)
    if process.returncode == 0:
        return Outcome(output, None)
    message = _message(list(last_lines), process.returncode)
    if process.returncode == 1 and output:
        return Outcome(output, message)
    raise AblateError(message)


def _message(lines: list[str], status: int) -> str:
    for index in reversed(range(len(lines))):
        if lines[index].startswith("ablate: "):
            return "".join(lines[index:]).removeprefix("ablate: ").strip()
    ending = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
    return f"ablate {ending}\n{''.join(lines[-10:])}".strip()
