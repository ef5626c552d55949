#!/usr/bin/env python3
"""Usage: add_winners.py ABLATE CATALOGUE_FOLDER OUT_FOLDER

The search behind the preset `best_small`. It adds the catalogue's settled winners one at a time,
largest gain first, and keeps each that lowers the loss further at the baseline's FLOPs. One that
does not combine with the parts kept so far is tried in place of the part that is in its way.
"""

import argparse
import json
import math
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SEEDS = 4
CRITICAL_T = 3.182  # one-sided at 2.5%, with 3 degrees of freedom
BAD_INPUT = 2


def rows_of(folder: Path) -> dict[str, Any]:
    return {row["variant"]: row for row in json.loads((folder / "report.json").read_text())["rows"]}


def winners(catalogue: Path) -> list[str]:
    better = [row for row in rows_of(catalogue).values() if row["verdict"] == "better"]
    return [row["variant"] for row in sorted(better, key=lambda row: row["delta"])]


def losses(ablate: str, variant: str, out: Path) -> list[float] | None:
    """One for each seed, or None if the parts do not combine or a run diverges."""
    command = [ablate, "run", "catalogue", "--variants", variant, "--seeds", str(SEEDS)]
    command += ["--set", "first_seed=101", "--set", "budget=flops", "--out", str(out)]
    if subprocess.run(command, capture_output=True, check=False).returncode == BAD_INPUT:
        return None
    row = rows_of(out)[variant]
    return row["values"] if row["mean"] is not None else None


def ways_to_add(kept: list[str], candidate: str) -> Iterator[list[str]]:
    yield [*kept, candidate]
    for rival in kept:
        yield [part for part in kept if part != rival] + [candidate]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ablate")
    parser.add_argument("catalogue", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()

    kept: list[str] = []
    best = losses(arguments.ablate, "vanilla", arguments.out)
    if best is None:
        parser.error("the baseline did not train")
    print("candidate,in_place_of,kept,difference,standard_error,losses")
    for candidate in winners(arguments.catalogue):
        for parts in ways_to_add(kept, candidate):
            if tried := losses(arguments.ablate, "+".join(parts), arguments.out):
                break
        if tried is None:
            print(f"{candidate},,does not combine,,,", flush=True)
            continue
        differences = [new - old for new, old in zip(tried, best, strict=True)]
        mean = statistics.mean(differences)
        error = statistics.stdev(differences) / math.sqrt(SEEDS)
        helps = mean < -CRITICAL_T * error
        replaced = "".join(set(kept) - set(parts))
        scores = " ".join(f"{loss:.6f}" for loss in tried)
        print(f"{candidate},{replaced},{helps},{mean:.4f},{error:.4f},{scores}", flush=True)
        if helps:
            kept, best = parts, tried


if __name__ == "__main__":
    main()
