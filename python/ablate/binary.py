"""Finds the `ablate` program and calls it."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Iterable, Sequence
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

StrPath = str | os.PathLike[str]

# A wheel from `tools/bazel run //:wheel` holds the program. An install from source does not.
PACKAGED_BINARY = Path(__file__).with_name("program") / "bin/ablate"


class AblateError(Exception):
    """ablate refused its input, could not be found, or ended without a result."""


class AblateWarning(UserWarning):
    """A check or a run failed. The other rows stand."""


class Outcome(NamedTuple):
    output: str
    failure: str | None  # ablate's message, if a check or a run failed


def find_binary(binary: StrPath | None = None) -> str:
    named = binary or os.environ.get("ABLATE_BINARY")
    name = os.fspath(named or (PACKAGED_BINARY if PACKAGED_BINARY.exists() else "ablate"))
    if found := shutil.which(os.path.expanduser(name)):
        return found
    if named:
        origin = "binary" if binary else "ABLATE_BINARY"
        raise AblateError(f"{origin} names '{name}', which is not a program")
    if PACKAGED_BINARY.exists():
        raise AblateError(f"there is no permission to run {PACKAGED_BINARY}")
    raise AblateError(
        "the ablate program is not on PATH, and a package installed from source does not include "
        "it. Install ablate's wheel, which does. Or run `tools/bazel run //:install -- ~/.local`, "
        "then set PATH or ABLATE_BINARY, or pass binary="
    )


def program_environment() -> dict[str, str]:
    """Has `--trainer torch` use this Python's PyTorch, even if its environment is not activated."""
    environment = dict(os.environ)
    if not environment.get("ABLATE_PYTHON") and sys.executable and PathFinder.find_spec("torch"):
        environment["ABLATE_PYTHON"] = sys.executable
    return environment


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
            env=program_environment(),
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
