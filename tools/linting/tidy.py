"""clang-tidy, which skips a file if it once passed with the same headers, flags and checks."""

import functools
import hashlib
import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)
SETTINGS = [Path(".clang-tidy"), Path("tools/toolchain/lint.txt")]

# Parsing these takes most of a typical file's time, so it is done once.
COMMON_HEADERS = [
    *("algorithm", "cmath", "filesystem", "functional", "map", "memory", "span", "vector"),
    "absl/log/check.h",
    "absl/status/statusor.h",
    "absl/strings/str_cat.h",
    "absl/strings/str_format.h",
]


def compiler_flags() -> list[str]:
    libraries = os.environ["ABLATE_LIBRARIES"]
    return [
        "-std=c++20",
        "-I.",
        "--no-default-config",
        "--target=x86_64-conda-linux-gnu",
        f"--gcc-toolchain={libraries}",
        f"--sysroot={libraries}/x86_64-conda-linux-gnu/sysroot",
        f"-isystem{libraries}/include",
        "-fopenmp",
        # A Highway kernel otherwise includes itself once for each instruction set.
        "-DHWY_COMPILE_ONLY_STATIC",
    ]


@functools.cache
def direct_includes(path: Path) -> list[Path]:
    names = INCLUDE.findall(path.read_text())
    candidates = [folder / name for name in names for folder in (path.parent, Path())]
    return [Path(os.path.normpath(file)) for file in candidates if file.is_file()]


def with_includes(source: Path) -> set[Path]:
    found, waiting = set(), [source]
    while waiting:
        path = waiting.pop()
        if path not in found:
            found.add(path)
            waiting += direct_includes(path)
    return found


def mark_of_passing(source: Path) -> Path:
    digest = hashlib.sha256(repr((str(source), compiler_flags())).encode())
    for path in SETTINGS + sorted(with_includes(source)):
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "ablate/tidy" / digest.hexdigest()


def precompile(folder: Path) -> Path:
    header, result = folder / "common.h", folder / "common.pch"
    header.write_text("".join(f"#include <{name}>\n" for name in COMMON_HEADERS))
    command = ["clang", "-xc++-header", "-fpch-instantiate-templates", *compiler_flags()]
    subprocess.run([*command, header, "-o", result], check=True)
    return result


def check_one(source: Path, precompiled: Path) -> bool:
    mark = mark_of_passing(source)
    flags = ["-xc++", *compiler_flags(), "-include-pch", str(precompiled)]
    flags.append(f"-idirafter{os.environ['ABLATE_ARROW']}/include")  # for the Parquet reader
    command = ["clang-tidy", "--quiet", str(source), "--", *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
        return False
    if mark == mark_of_passing(source):  # nothing was edited meanwhile
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()
    return True


def check(files: list[Path]) -> bool:
    """Checks the sources, and by themselves the headers that none of them includes."""
    sources = [path for path in files if path.suffix == ".cc"]
    covered = {path for source in sources for path in with_includes(source)}
    sources += [path for path in files if path not in covered]
    pending = [source for source in sources if not mark_of_passing(source).exists()]
    if not pending:
        return True
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(cores) as pool:
        check_source = functools.partial(check_one, precompiled=precompile(Path(folder)))
        return all(list(pool.map(check_source, pending)))
