"""Reads a results folder. Every statistic is ablate's own, as `ablate report` prints it."""

from __future__ import annotations

import html
import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ablate.binary import AblateWarning, StrPath, call

if TYPE_CHECKING:
    import pandas

_ROW_NAMES = ["task", "size", "variant", "metric", "status", "verdict"]
_ROW_NUMBERS = ["mean", "sd", "delta", "ci_low", "ci_high", "p", "p_adjusted"]
_CURVE_NAMES = ["task", "size", "variant", "stage", "seed", "run"]
_CURVE_NUMBERS = ["learning_rate", "step", "flops", "seconds", "training_loss", "validation_loss"]


class Results:
    """A results folder as it was when opened. A notebook shows it as its report."""

    def __init__(self, folder: StrPath, *, binary: StrPath | None = None) -> None:
        self.folder = Path(folder).absolute()
        self._binary = binary
        self.report: dict[str, Any] = json.loads(self._printed("json"))
        for warning in self.report["warnings"]:
            warnings.warn(warning, AblateWarning, stacklevel=2)
        self._page = self._printed("html")
        self._curves: list[dict[str, Any]] = json.loads(self._printed("curves"))

    def _printed(self, form: str) -> str:
        arguments = ["report", str(self.folder), f"--format={form}"]
        return call(arguments, self._binary, quiet=True).output

    @property
    def rows(self) -> pandas.DataFrame:
        """A row for each task, size and variant."""
        return _row_frame(self.report["rows"])

    @property
    def confirmation(self) -> pandas.DataFrame:
        """The same for the fresh seeds of `confirm`."""
        return _row_frame(self.report["confirmation"])

    @property
    def curves(self) -> pandas.DataFrame:
        """A row for each point of each finished run's curve."""
        return _frame(list(self._curve_points()), _CURVE_NAMES, _CURVE_NUMBERS)

    def _curve_points(self) -> Iterator[dict[str, Any]]:
        for run in self._curves:
            labels = {key: value for key, value in run.items() if key != "curve"}
            for values in zip(*run["curve"].values(), strict=True):
                yield labels | dict(zip(run["curve"], values, strict=True))

    def __repr__(self) -> str:
        return f"Results({str(self.folder)!r})"

    def _repr_html_(self) -> str:
        # The sandbox keeps the page's scripts and styles away from the notebook's.
        return (
            '<iframe title="ablate report" sandbox="allow-scripts" '
            'style="width: 100%; height: 720px; border: 0" '
            f'srcdoc="{html.escape(self._page)}"></iframe>'
        )


def _row_frame(rows: list[dict[str, Any]]) -> pandas.DataFrame:
    flat = []
    for row in rows:
        low, high = row["ci"] or (None, None)
        flat.append({k: v for k, v in row.items() if k != "ci"} | {"ci_low": low, "ci_high": high})
    return _frame(flat, _ROW_NAMES, _ROW_NUMBERS)


def _frame(rows: list[dict[str, Any]], names: list[str], numbers: list[str]) -> pandas.DataFrame:
    """The given columns come first, and are there even if no row has them."""
    try:
        import pandas
    except ImportError as error:
        raise ImportError("frames need pandas; Results.report has the rows without it") from error
    columns = dict.fromkeys([*names, *numbers, *(key for row in rows for key in row)])
    return pandas.DataFrame(rows, columns=list(columns)).astype(dict.fromkeys(numbers, float))
