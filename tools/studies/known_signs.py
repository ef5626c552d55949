#!/usr/bin/env python3
"""Usage: known_signs.py SCORES_CSV

Prints the table of results/published/known_effects from that suite's scores: for each effect that
is known at large scale, our difference in loss after short training, after long, and by the ladder.
"""

import argparse
import csv
import json
import math
import statistics
from pathlib import Path

# At large scale the first of each pair has the lower loss.
EFFECTS = [
    ("muon", "vanilla"),
    ("soap", "vanilla"),
    ("swiglu", "vanilla"),
    ("rope", "no_position"),
    ("alibi", "no_position"),
    ("learned_position", "no_position"),
    ("alibi", "learned_position"),
    ("hybrid", "rope"),
    ("hybrid", "gated_deltanet"),
    ("value_embedding", "vanilla"),
    ("embedding_skip", "vanilla"),
    ("gated_attention", "vanilla"),
    ("value_residual", "vanilla"),
    ("canon", "vanilla"),
    ("differential_attention", "vanilla"),
    ("vanilla", "gqa"),
]
# The baseline's, by size. At a fixed number of tokens for each, compute is about their square.
PARAMETERS = {"w24": 25_328, "w40": 57_488, "w64": 128_768}
LARGEST = "w64"
REACH = 10  # the ladder's line is read at this many times the largest size's compute
CRITICAL_T = {2: 12.706, 3: 4.303, 4: 3.182}  # two-sided at 5%, by the number of seeds

Losses = dict[tuple[str, str, str], list[float]]  # by task, size and variant


def read_losses(path: Path) -> Losses:
    with path.open() as file:
        return {
            (row["task"], row["size"], row["variant"]): json.loads(row["values"])
            for row in csv.DictReader(file)
            if row["metric"] == "loss"
        }


def differences(losses: Losses, task: str, size: str, pair: tuple[str, str]) -> list[float]:
    first, second = (losses[task, size, variant] for variant in pair)
    return [a - b for a, b in zip(first, second, strict=True)]


def extrapolated(losses: Losses, pair: tuple[str, str]) -> list[float]:
    """For each seed, a least-squares line of the difference against the logarithm of compute."""
    log_compute = [2 * math.log(count / PARAMETERS[LARGEST]) for count in PARAMETERS.values()]
    by_seed = zip(*(differences(losses, "long", size, pair) for size in PARAMETERS), strict=True)
    lines = [statistics.linear_regression(log_compute, by_size) for by_size in by_seed]
    return [line.intercept + line.slope * math.log(REACH) for line in lines]


def half_width(values: list[float]) -> float:
    return CRITICAL_T[len(values)] * statistics.stdev(values) / math.sqrt(len(values))


def cell(values: list[float]) -> str:
    mean = statistics.mean(values)
    text = f"{mean:+.3f} ± {half_width(values):.3f}".replace("-", "−")
    return text if mean < 0 else f"**{text}**"


def right_signs(column: list[list[float]]) -> str:
    return f"{sum(statistics.mean(values) < 0 for values in column)} of {len(column)}"


def clear_signs(column: list[list[float]]) -> str:
    return right_signs([v for v in column if abs(statistics.mean(v)) > half_width(v)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scores", type=Path)
    losses = read_losses(parser.parse_args().scores)
    columns = [
        [differences(losses, "short", LARGEST, pair) for pair in EFFECTS],
        [differences(losses, "long", LARGEST, pair) for pair in EFFECTS],
        [extrapolated(losses, pair) for pair in EFFECTS],
    ]
    print("| Better at large scale | Than | Short | Long | Ladder |\n|---|---|--:|--:|--:|")
    for (first, second), *row in zip(EFFECTS, *columns, strict=True):
        print(f"| `{first}` | `{second}` | {' | '.join(map(cell, row))} |")
    print(f"| Right sign | | {' | '.join(map(right_signs, columns))} |")
    print(f"| Of those clear of 0 | | {' | '.join(map(clear_signs, columns))} |")


if __name__ == "__main__":
    main()
