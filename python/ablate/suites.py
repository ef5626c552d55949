"""Writes a dict as a suite file. The text is JSON, which is also YAML."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ablate.binary import StrPath

_DATA_FILES = ("path", "train", "validation", "test")


def write_suite(suite: Mapping[str, Any], path: StrPath) -> Path:
    """Writes `suite` to `path`. Its relative paths keep meaning the current folder."""
    text = suite_text(suite)
    file = Path(path)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
    return file


def suite_text(suite: Mapping[str, Any]) -> str:
    anchored = dict(suite)
    if isinstance(tasks := suite.get("tasks"), list | tuple):
        anchored["tasks"] = [_anchor_task(task) for task in tasks]
    elif tasks is not None:
        anchored["tasks"] = _anchor_task(tasks)
    return to_yaml(anchored, indent=2) + "\n"


def to_yaml(value: object, indent: int | None = None) -> str:
    # YAML has no surrogate pairs, so characters beyond ASCII stay unescaped.
    return json.dumps(value, indent=indent, ensure_ascii=False, allow_nan=False, default=_plain)


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return _absolute(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    if hasattr(value, "tolist"):  # NumPy's and PyTorch's numbers and arrays
        return value.tolist()
    raise TypeError(f"a suite cannot hold {value!r}, of type {type(value).__name__}")


def _anchor_task(task: object) -> object:
    """ablate would look for the task's files beside the suite file."""
    if not isinstance(task, Mapping):
        return task
    anchored = dict(task)
    if "sources" in task:
        anchored["sources"] = _absolute(task["sources"])
    data = task.get("data")
    if isinstance(data, Mapping):
        anchored["data"] = {k: _absolute(v) if k in _DATA_FILES else v for k, v in data.items()}
    elif isinstance(data, str) and ("." in data or "/" in data or os.path.exists(data)):
        anchored["data"] = _absolute(data)  # anything else is a public set's name
    return anchored


def _absolute(paths: object) -> object:
    if isinstance(paths, list | tuple):
        return [_absolute(path) for path in paths]
    if isinstance(paths, str | os.PathLike) and paths != "":
        return str(Path(os.path.expanduser(paths)).absolute())
    return paths
