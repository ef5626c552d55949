#!/usr/bin/env python3
"""Times our training step against PyTorch's, in turns, and prints a Markdown table in ms.

Run it with a Python that has PyTorch, on a quiet machine. Compiling needs a C++ compiler.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

# As in harness/bench/shapes.h: layers, width, heads, length, batch, vocabulary.
SHAPES = {
    "tiny": (2, 64, 4, 32, 32, 64),
    "small": (4, 128, 4, 64, 12, 65),
    "long": (2, 128, 4, 1024, 2, 256),
    "medium": (6, 384, 6, 256, 4, 8192),
    "proxy": (4, 64, 2, 256, 6, 512),
}
MODERN = "llama+qk_norm+canon+muon"  # the model of the shape proxy; the others have nanogpt
TORCH_MODES: dict[str, list[str]] = {"Eager": [], "Compiled": ["--compile"]}
TORCH_PRECISIONS: dict[str, list[str]] = {"fp32": [], "bf16": ["--bf16"]}
SECONDS_EACH_TURN = 1.0


class TorchPeer:
    """A PyTorch process that stays warm between its turns."""

    def __init__(self, shape: str, threads: int, *flags: str) -> None:
        script = Path(__file__).with_name("torch_step.py")
        command = [sys.executable, str(script), *map(str, SHAPES[shape]), str(threads), *flags]
        command += ["--modern"] * (shape == "proxy")
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.step_ms()

    def step_ms(self) -> float:
        assert self.process.stdin
        assert self.process.stdout
        print(SECONDS_EACH_TURN, file=self.process.stdin, flush=True)
        milliseconds = float(self.process.stdout.readline())
        time.sleep(0.3)  # its idle threads spin for a while
        return milliseconds


class Timing(NamedTuple):
    step_ms: float
    share_of_limit: float


def time_ours(program: str, shape: str, threads: int, precision: str) -> Timing:
    with tempfile.NamedTemporaryFile() as out:
        variant = MODERN if shape == "proxy" else "nanogpt"
        flags = (
            f"--variants {variant} --shapes {shape} --threads {threads} --precision {precision} "
            "--repetitions 5 --measure=train_step,limit"
        )
        command = [program, "bench", *flags.split(), "--out", out.name]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        rows = json.loads(Path(out.name).read_text())["benchmarks"]
    medians = {row["name"].split("/")[0]: row for row in rows if row["name"].endswith("_median")}
    step = medians["train_step"]
    return Timing(step["real_time"], step["gflops"] / medians["limit"]["gflops"])


def compare(program: str, shape: str, options: argparse.Namespace) -> str:
    peers = [
        TorchPeer(shape, options.threads, *TORCH_PRECISIONS[precision], *flags)
        for precision in options.precisions
        for flags in TORCH_MODES.values()
    ]
    turns = []
    for _ in range(options.rounds):
        timings = [time_ours(program, shape, options.threads, p) for p in options.precisions]
        turns.append(
            [timing.step_ms for timing in timings]
            + [peer.step_ms() for peer in peers]
            + [timing.share_of_limit for timing in timings]
        )
    for peer in peers:
        peer.process.communicate()
    medians = [statistics.median(column) for column in zip(*turns, strict=True)]
    count = len(options.precisions)
    ours, theirs, shares = medians[:count], medians[count:-count], medians[-count:]
    cells = [
        shape,
        *(f"{milliseconds:.1f}" for milliseconds in ours + theirs),
        f"{min(theirs) / min(ours):.2f}x",
        *(f"{share:.0%}" for share in shares),
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the ablate binary")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--precisions", nargs="+", choices=TORCH_PRECISIONS, default=list(TORCH_PRECISIONS)
    )
    options = parser.parse_args()
    columns = [
        *(f"Ours, {precision}" for precision in options.precisions),
        *(f"{mode}, {precision}" for precision in options.precisions for mode in TORCH_MODES),
        "Speed-up",
        *(f"Share of the limit, {precision}" for precision in options.precisions),
    ]
    print(f"| Shape | {' | '.join(columns)} |")
    print("|---|" + "--:|" * len(columns))
    for shape in options.shapes:
        print(compare(options.program, shape, options), flush=True)


if __name__ == "__main__":
    main()
