"""`ablate run`, `confirm` and `report` as functions.

Keywords that a function does not name are the command's flags: `jobs=2` is `--jobs=2`,
`no_check=True` is `--no-check`, and `set={"training.steps": 200}` is `--set=training.steps=200`.
"""

from __future__ import annotations

import hashlib
import os
import re
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ablate.binary import AblateError, AblateWarning, Outcome, StrPath, call
from ablate.results import Results
from ablate.suites import suite_text, to_yaml, write_suite

if TYPE_CHECKING:
    import pandas

_COMMA_SEPARATED = ("variants", "tasks")
_NOT_YAML = ("columns", "where")


def run(
    suite: Mapping[str, Any] | StrPath,
    command: Sequence[StrPath] = (),
    *,
    out: StrPath | None = None,
    binary: StrPath | None = None,
    quiet: bool = False,
    **flags: object,
) -> Results:
    """Trains what the results folder lacks of a suite: a dict, a file or a built-in one's name.

    `command` is the trainer of the suite's external tasks, as a list of arguments.
    """
    if flags.get("dry_run"):
        raise TypeError("a dry run has no results; call ablate.dry_run")
    trainer = _trainer(command)
    if isinstance(suite, Mapping):
        suite = _named(suite)
        out = out or _default_folder(suite)
        # Named by its content, so that the command in an earlier report still repeats that report.
        suite = write_suite(suite, Path(out, f"suite-{_digest(suite_text(suite))}.yaml"))
    outcome = call(["run", _operand(suite), *_flags(out=out, **flags), *trainer], binary, quiet)
    return _results(out or _announced_folder(outcome.output), outcome, binary)


def dry_run(
    suite: Mapping[str, Any] | StrPath,
    command: Sequence[StrPath] = (),
    *,
    out: StrPath | None = None,
    binary: StrPath | None = None,
    **flags: object,
) -> str:
    """Describes what `run` would train. Leaves no file."""
    with tempfile.TemporaryDirectory() as folder:
        if isinstance(suite, Mapping):
            suite = _named(suite)
            out = out or _default_folder(suite)
            suite = write_suite(suite, Path(folder, "suite.yaml"))
        arguments = ["run", _operand(suite), "--dry-run", *_flags(out=out, **flags)]
        return call([*arguments, *_trainer(command)], binary, quiet=True).output


def confirm(
    results: Results | StrPath,
    variants: str | Iterable[str],
    command: Sequence[StrPath] = (),
    *,
    binary: StrPath | None = None,
    quiet: bool = False,
    **flags: object,
) -> Results:
    """Tests variants again on fresh seeds. Their verdicts are in `Results.confirmation`."""
    folder = results.folder if isinstance(results, Results) else results
    arguments = ["confirm", _operand(folder), *_flags(variants=variants, **flags)]
    return _results(folder, call([*arguments, *_trainer(command)], binary, quiet), binary)


def report(
    scores: pandas.DataFrame | StrPath,
    *,
    baseline: str | None = None,
    better: Literal["lower", "higher"] | None = None,
    out: StrPath | None = None,
    binary: StrPath | None = None,
    quiet: bool = False,
    **flags: object,
) -> Results:
    """Gives verdicts on a frame or a CSV file of scores, or rewrites a results folder's report.

    The columns are `variant`, `seed`, `value` and perhaps `task`. For others, name them, as in
    `columns={"variant": "optimizer", "value": "val/loss"}`. `where={"split": "test"}` chooses rows.
    """
    if isinstance(scores, str | os.PathLike):
        source = Path(scores)
        out = out or (source if source.is_dir() else Path("runs", source.stem))
    else:
        out = out or Path("runs", "scores")
        text = scores.to_csv(index=any(scores.index.names), na_rep="nan")
        source = Path(out, f"input-{_digest(text)}", "scores.csv")
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text(text, encoding="utf-8")
    options = _flags(baseline=baseline, better=better, out=out, **flags)
    return _results(out, call(["report", _operand(source), *options], binary, quiet), binary)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _named(suite: Mapping[str, Any]) -> Mapping[str, Any]:
    return {"name": "study", **suite}


def _default_folder(suite: Mapping[str, Any]) -> Path:
    return Path("runs", str(suite["name"]))


def _announced_folder(output: str) -> str:
    """The default folder depends on the name inside a suite file, which only ablate reads."""
    folders: list[str] = re.findall(r"^(.+)/report\.html$", output, re.MULTILINE)
    if not folders:
        raise AblateError("ablate did not say where it wrote the report; pass out=")
    return folders[-1]


def _results(folder: StrPath, outcome: Outcome, binary: StrPath | None) -> Results:
    results = Results(folder, binary=binary)
    if outcome.failure is not None:
        warnings.warn(outcome.failure, AblateWarning, stacklevel=3)
    return results


def _operand(path: StrPath) -> str:
    text = os.fspath(path)
    return f"./{text}" if text.startswith("-") else text


def _trainer(command: Sequence[StrPath]) -> list[str]:
    if isinstance(command, str):
        raise TypeError("command must be a list of arguments, as no shell splits it")
    return ["--", *(os.fspath(word) for word in command)] if command else []


def _flags(**flags: object) -> list[str]:
    arguments = []
    for name, value in flags.items():
        flag = "--" + name.replace("_", "-")
        if value is None or value is False:
            continue
        if value is True:
            arguments.append(flag)
        elif isinstance(value, Mapping):
            spell = str if name in _NOT_YAML else to_yaml
            arguments += [f"{flag}={key}={spell(item)}" for key, item in value.items()]
        elif isinstance(value, os.PathLike):
            arguments.append(f"{flag}={os.fspath(value)}")
        elif isinstance(value, str) or not isinstance(value, Iterable):
            arguments.append(f"{flag}={value}")
        elif name in _COMMA_SEPARATED:
            arguments.append(f"{flag}={','.join(value)}")
        else:
            arguments += [f"{flag}={item}" for item in value]
    return arguments
