#!/usr/bin/env python3
"""Scores an outlook.csv against the published results in at_scale.csv, as a Markdown table."""

import csv
import math
import statistics
import sys
from pathlib import Path
from typing import NamedTuple

NULL = 0.005  # a published difference below this is none
SMALL = 0.015  # as in the outlook's rule
WORDS = {"better": -SMALL, "null": 0.0, "worse": SMALL, "diverges": math.inf}
NATS_IN_A_BIT_PER_BYTE = 3  # at about 4.3 bytes a token


class Pair(NamedTuple):
    use: str
    name: str
    truth: float
    call: str
    forecast: float

    def is_right(self) -> bool:
        if self.call == "nothing":
            return abs(self.truth) < SMALL
        return self.truth <= -NULL if self.call == "gain" else self.truth >= NULL


def read(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def pairs_of(outlook_file: Path) -> list[Pair]:
    """A pair of two variants gets the call that the difference of their forecasts gives."""
    outlook = {row["variant"]: row for row in read(outlook_file) if row["forecast"]}
    forecasts = {"vanilla": 0.0} | {name: float(row["forecast"]) for name, row in outlook.items()}
    pairs = []
    for row in read(Path(__file__).with_name("at_scale.csv")):
        variant, against, text = row["variant"], row["against"], row["difference"]
        if variant not in forecasts or against not in forecasts:
            continue
        truth = WORDS[text] if text in WORDS else float(text)
        truth *= NATS_IN_A_BIT_PER_BYTE if row["unit"] == "bpb" else 1
        forecast = forecasts[variant] - forecasts[against]
        call = "nothing" if abs(forecast) < SMALL else "gain" if forecast < 0 else "loss"
        call = outlook[variant]["call"] if against == "vanilla" else call
        pairs.append(Pair(row["use"], f"{variant} against {against}", truth, call, forecast))
    return pairs


def ranks(values: list[float]) -> list[float]:
    return [sum(x < value for x in values) + values.count(value) / 2 for value in values]


def share(hits: list[bool]) -> str:
    """With Wilson's 95% interval."""
    count, right, z = len(hits), sum(hits), 1.96
    if count == 0:
        return "none"
    middle = (right + z * z / 2) / (count + z * z)
    reach = z * math.sqrt(right * (count - right) / count + z * z / 4) / (count + z * z)
    return f"{right} of {count} [{max(middle - reach, 0):.0%}, {middle + reach:.0%}]"


def measures(pairs: list[Pair]) -> dict[str, str]:
    def right(*calls: str) -> str:
        return share([pair.is_right() for pair in pairs if pair.call in calls])

    differing = [pair for pair in pairs if abs(pair.truth) >= NULL]
    return {
        "Right calls of gain or loss": right("gain", "loss"),
        "Right calls of gain": right("gain"),
        "Right calls of loss": right("loss"),
        "Right calls of nothing": right("nothing"),
        "Doubtful": share([pair.call == "doubtful" for pair in pairs]),
        f"Gains of {SMALL} or more that are called gains": share(
            [pair.call == "gain" for pair in pairs if pair.truth <= -SMALL]
        ),
        "Losses of 0.05 or more that are called gains": share(
            [pair.call == "gain" for pair in pairs if pair.truth >= 0.05]
        ),
        "Forecasts with the sign of a published difference": share(
            [pair.forecast * pair.truth > 0 for pair in differing]
        ),
    }


def main() -> None:
    pairs = pairs_of(Path(sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("outlook.csv")))
    chosen_on = measures([pair for pair in pairs if pair.use != "check"])
    checked_on = measures([pair for pair in pairs if pair.use == "check"])
    print("| | `fit` and Narang | `check` |\n|---|--:|--:|")
    for name, value in chosen_on.items():
        print(f"| {name} | {value} | {checked_on[name]} |")
    narang = [pair for pair in pairs if pair.use == "narang"]
    rho = statistics.correlation(
        ranks([pair.truth for pair in narang]), ranks([pair.forecast for pair in narang])
    )
    print(f"| Rank correlation with {len(narang)} of Narang's rows | {rho:+.2f} | |")


if __name__ == "__main__":
    main()
