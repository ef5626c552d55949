"""Runs each linter over the files of its kind. Started by tools/lint, which installs them."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

import tidy

ROOT = Path(__file__).resolve().parents[2]

# Bazel 7's built-in C++ rules keep the build offline, and "licenses" is a name of ours.
BUILDIFIER = [
    "buildifier",
    "--warnings=-attr-licenses,-native-cc-binary,-native-cc-library,-native-cc-test,"
    "-native-cc-common,-native-cc-info,-native-sh-binary,-native-sh-library,-native-sh-test",
]

KERNEL_FOLDERS = ("harness/kernels/", "tests/harness/kernels/")
KERNEL_INCLUDE = re.compile(r'^#\s*include\s*[<"](hwy/|oneapi/|dnnl)', re.MULTILINE)
ANONYMOUS_NAMESPACE = re.compile(r"^namespace \{.*?^\}  // namespace$", re.MULTILINE | re.DOTALL)
DEFINITION = re.compile(
    r"^(?:namespace ([\w:]+)|(?:struct|class|enum class) (\w+)(?: [^{;]*)?) \{", re.MULTILINE
)


def project_files() -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, text=True).split("\0")
    return sorted(Path(name) for name in names if Path(name).is_file())


def language(path: Path) -> str | None:
    if path.suffix in (".cc", ".h"):
        return "c++"
    if path.suffix in (".bazel", ".bzl", ".BUILD") or path.name == "WORKSPACE":
        return "starlark"
    if path.parent == Path(".github/workflows"):
        return "workflow"
    with path.open("rb") as file:
        interpreter = file.readline(100) if file.read(2) == b"#!" else b""
    if path.suffix == ".py" or b"python" in interpreter:
        return "python"
    return "shell" if path.suffix == ".sh" or interpreter.rstrip().endswith(b"sh") else None


def run(command: list[str], files: list[Path]) -> bool:
    return not files or subprocess.run([*command, *files], check=False).returncode == 0


def keeps_to_layers(files: list[Path]) -> bool:
    """Bazel's visibility cannot see these includes: library headers come with the compiler."""
    strays = [
        path
        for path in files
        if not str(path).startswith(KERNEL_FOLDERS) and KERNEL_INCLUDE.search(path.read_text())
    ]
    for path in strays:
        print(f"{path}: only harness/kernels may include oneDNN or Highway")
    return not strays


def defines_each_type_once(files: list[Path]) -> bool:
    """Two types of one name link in silence, and then share what templates make of them."""
    first: dict[str, Path] = {}
    clashes = 0
    for path in files:
        namespace = ""
        for opened, name in DEFINITION.findall(ANONYMOUS_NAMESPACE.sub("", path.read_text())):
            namespace = opened or namespace
            if name and first.setdefault(full := f"{namespace}::{name}", path) != path:
                print(f"{path}: {first[full]} also defines {full}")
                clashes += 1
    return clashes == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/lint")
    parser.add_argument("--fix", action="store_true", help="format the files first")
    parser.add_argument("files", nargs="*", type=Path, help="default: the whole project")
    arguments = parser.parse_args()
    for path in arguments.files:
        if not path.is_file() or not path.resolve().is_relative_to(ROOT):
            parser.error(f"{path} is not a file of the project")
    chosen = [path.resolve().relative_to(ROOT) for path in arguments.files]
    os.chdir(ROOT)
    files = chosen or project_files()
    cpp, starlark, shell, python, workflows = (
        [path for path in files if language(path) == name]
        for name in ("c++", "starlark", "shell", "python", "workflow")
    )

    if arguments.fix:
        run(["clang-format", "-i"], cpp)
        run([*BUILDIFIER, "--lint=fix"], starlark)
        run(["ruff", "format", "--no-cache", "--quiet"], python)

    passed = {
        "clang-format": run(["clang-format", "--dry-run", "--Werror"], cpp),
        "layers": keeps_to_layers(cpp),
        "type names": defines_each_type_once(
            [path for path in project_files() if language(path) == "c++"]
        ),
        "buildifier": run([*BUILDIFIER, "--mode=check", "--lint=warn"], starlark),
        "shellcheck": run(["shellcheck", "--external-sources"], shell),
        "ruff": run(["ruff", "check", "--no-cache", "--quiet"], python),
        "ruff format": run(["ruff", "format", "--no-cache", "--check", "--quiet"], python),
        "mypy": run(
            ["mypy", "--strict", "--scripts-are-modules", "--ignore-missing-imports"],
            [path for path in python if path.parts[0] != "tests"],
        ),
        "actionlint": run(["actionlint"], workflows),
        "clang-tidy": tidy.check(cpp),
    }
    failed = [name for name, ok in passed.items() if not ok]
    print(f"lint: {', '.join(failed)} found problems" if failed else "lint: no problems")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
