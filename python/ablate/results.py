"""Reads a results folder. Every statistic is ablate's own, taken from report.json."""

from __future__ import annotations

import html
import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ablate.binary import AblateError, AblateWarning, StrPath

if TYPE_CHECKING:
    import pandas

_NEWEST_VERSIONS = {"ablate.plan": 1, "ablate.record": 1}
_STAGES = {"tuning": "tuning", "runs": "screen", "confirmation": "confirmation"}

_ROW_NAMES = ["task", "size", "variant", "metric", "status", "verdict"]
_ROW_NUMBERS = ["mean", "sd", "delta", "ci_low", "ci_high", "p", "p_adjusted"]
_CURVE_NAMES = ["task", "size", "variant", "stage", "seed", "run"]
_CURVE_NUMBERS = ["learning_rate", "step", "flops", "seconds", "training_loss", "validation_loss"]


class Results:
    """A results folder as it was when opened. A notebook shows it as its report."""

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder).absolute()
        has_plan = (self.folder / "plan.json").exists()
        if not (self.folder / "report.json").exists():
            advice = "; ablate.report(folder) writes one of the finished runs" if has_plan else ""
            raise AblateError(f"{self.folder} holds no report.json{advice}")
        self.report: dict[str, Any] = _read(self.folder / "report.json")
        self._plan = _read(self.folder / "plan.json") if has_plan else {"cells": []}
        page = self.folder / "report.html"
        self._page = page.read_text(encoding="utf-8") if page.exists() else None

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
        for cell in self._plan["cells"]:
            # A record has the names of the time of its run, and rows may share it.
            names = {"task": cell["task"], "size": cell["size"] or None, "variant": cell["variant"]}
            for member, stage in _STAGES.items():
                for run in cell[member]:
                    curve = self._curve(run["id"])
                    labels = {
                        **names,
                        "stage": stage,
                        "seed": run["seed"],
                        "run": run["id"],
                        "learning_rate": run.get("learning_rate"),
                    }
                    for index in range(len(curve.get("step", []))):
                        yield labels | {key: array[index] for key, array in curve.items() if array}

    def _curve(self, run_id: str) -> dict[str, list[float | None]]:
        path = self.folder / "records" / run_id[:2] / f"{run_id}.json"
        try:
            return dict(_read(path).get("curve") or {}) if path.exists() else {}
        except AblateError as error:
            warnings.warn(str(error), AblateWarning, stacklevel=4)
            return {}

    def __repr__(self) -> str:
        return f"Results({str(self.folder)!r})"

    def _repr_html_(self) -> str | None:
        if self._page is None:
            return None
        # The sandbox keeps the page's scripts and styles away from the notebook's.
        return (
            '<iframe title="ablate report" sandbox="allow-scripts" '
            'style="width: 100%; height: 720px; border: 0" '
            f'srcdoc="{html.escape(self._page)}"></iframe>'
        )


def _read(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(path.read_bytes())
    except ValueError as error:
        raise AblateError(f"{path} is damaged: {error}") from None
    if not isinstance(document, dict):
        raise AblateError(f"{path} is damaged: it holds no JSON object")
    newest = _NEWEST_VERSIONS.get(document.get("format", ""))
    if newest is not None and document["version"] > newest:
        raise AblateError(f"{path} has version {document['version']}, which needs a newer package")
    return document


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
