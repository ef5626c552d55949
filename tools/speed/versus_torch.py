#!/usr/bin/env python3
"""Times our training step against PyTorch's, in turns, and prints a Markdown table.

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

# As in harness/bench/shapes.h: layers, width, heads, length, batch, vocabulary.
SHAPES = {
    "tiny": (2, 64, 4, 32, 32, 64),
    "small": (4, 128, 4, 64, 12, 65),
    "long": (2, 128, 4, 1024, 2, 256),
    "medium": (6, 384, 6, 256, 4, 8192),
}
SECONDS_EACH_TURN = 1.0


class TorchPeer:
    """A PyTorch process that stays warm between its turns."""

    def __init__(self, shape: str, threads: int, *flags: str) -> None:
        script = Path(__file__).with_name("torch_step.py")
        command = [sys.executable, str(script), *map(str, SHAPES[shape]), str(threads), *flags]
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


def time_ours(program: str, shape: str, threads: int) -> tuple[float, float, float]:
    """Our step's milliseconds and GFLOP/s, and the limit's GFLOP/s."""
    with tempfile.NamedTemporaryFile() as out:
        flags = f"--variants nanogpt --shapes {shape} --threads {threads} --repetitions 5"
        command = [
            program,
            "bench",
            *flags.split(),
            "--measure=train_step,limit",
            "--out",
            out.name,
        ]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        rows = json.loads(Path(out.name).read_text())["benchmarks"]
    medians = {row["name"].split("/")[0]: row for row in rows if row["name"].endswith("_median")}
    step = medians["train_step"]
    return step["real_time"], step["gflops"], medians["limit"]["gflops"]


def compare(program: str, shape: str, threads: int, rounds: int) -> str:
    peers = [TorchPeer(shape, threads), TorchPeer(shape, threads, "--compile")]
    turns = [
        (*time_ours(program, shape, threads), *(peer.step_ms() for peer in peers))
        for _ in range(rounds)
    ]
    for peer in peers:
        peer.process.communicate()
    ours, gflops, limit, eager, compiled = map(statistics.median, zip(*turns, strict=True))
    speed_up = min(eager, compiled) / ours
    return (
        f"| {shape} | {ours:.1f} | {eager:.1f} | {compiled:.1f} "
        f"| {speed_up:.2f}x | {gflops:.0f} | {gflops / limit:.0%} of {limit:.0f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the ablate binary")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    print("| Shape | Ours, ms | Eager, ms | Compiled, ms | Speed-up | GFLOP/s | Share of limit |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for shape in options.shapes:
        print(compare(options.program, shape, options.threads, options.rounds), flush=True)


if __name__ == "__main__":
    main()
