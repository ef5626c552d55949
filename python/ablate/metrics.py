"""What a training script tells ablate, through the file that ABLATE_METRICS names."""

import json
import os
from collections.abc import Mapping
from typing import SupportsFloat


def log(metrics: Mapping[str, SupportsFloat] | None = None, /, **named: SupportsFloat) -> None:
    """Records numbers, as in `log(step=100, loss=2.5)`. Does nothing outside ablate.

    A value may be a tensor or an array of one element. The mapping is for names like "val/loss".
    """
    if os.environ.get("ABLATE_METRICS"):
        values = {**(metrics or {}), **named}
        _append({name: _number(name, value) for name, value in values.items()})


def mark_invalid(reason: str) -> None:
    """Makes this run's row `invalid`, whatever its score. Does nothing outside ablate."""
    if os.environ.get("ABLATE_METRICS"):
        _append({"invalid": reason})


def _number(name: str, value: SupportsFloat) -> float:
    try:
        if isinstance(value, str | bytes):
            raise TypeError
        number = value.item() if hasattr(value, "item") else value
        return int(number) if isinstance(number, int) else float(number)
    except (TypeError, ValueError, RuntimeError):
        raise TypeError(f"{name} must be one number, not {value!r}") from None


def _append(line: Mapping[str, object]) -> None:
    # One unbuffered write, so that a crash loses nothing and processes do not mix their lines.
    with open(os.environ["ABLATE_METRICS"], "ab", buffering=0) as file:
        file.write(json.dumps(line).encode() + b"\n")
