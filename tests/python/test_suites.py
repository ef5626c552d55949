import json
import math
import random
from pathlib import Path

import numpy
import pytest

import ablate


def written(suite):
    return json.loads(ablate.write_suite(suite, "elsewhere/suite.yaml").read_text())


@pytest.mark.parametrize(
    "task, expected",
    [
        ({"data": "novel.txt"}, {"data": "HERE/novel.txt"}),
        ({"data": "./letters"}, {"data": "HERE/letters"}),
        ({"data": Path("letters")}, {"data": "HERE/letters"}),
        ({"data": "sst2"}, {"data": "sst2"}),
        ({"data": "/a/b.txt"}, {"data": "/a/b.txt"}),
        ({"data": {"path": "~/b.txt"}}, {"data": {"path": "/home/someone/b.txt"}}),
        (
            {"data": {"train": ("a.en", "a.de"), "test": "../b", "format": "aligned"}},
            {
                "data": {
                    "train": ["HERE/a.en", "HERE/a.de"],
                    "test": "HERE/../b",
                    "format": "aligned",
                }
            },
        ),
        ({"sources": ["train.py"]}, {"sources": ["HERE/train.py"]}),
        ({"settings": {"data": "a.txt"}}, {"settings": {"data": "a.txt"}}),
        ("recall", "recall"),
    ],
)
def test_paths_keep_meaning_the_current_folder(task, expected, monkeypatch):
    monkeypatch.setenv("HOME", "/home/someone")
    before = repr(task)
    expected = json.loads(json.dumps(expected).replace("HERE", str(Path.cwd())))
    assert written({"tasks": [task]}) == {"tasks": [expected]}
    assert repr(task) == before


def test_takes_numpy_values_and_ranges():
    suite = {"a": numpy.int64(3), "b": numpy.array([0.5, 1e-5]), "c": range(2)}
    assert written(suite) == {"a": 3, "b": [0.5, 1e-5], "c": [0, 1]}


def test_refuses_what_a_suite_cannot_hold():
    with pytest.raises(TypeError, match="of type set"):
        written({"variants": {"rope"}})
    with pytest.raises(ValueError):
        written({"seeds": math.nan})
    assert not Path("elsewhere").exists()


def test_ablate_reads_paths_floats_and_names_as_they_were_meant(suite):
    words = random.Random(0).choices(["one", "two", "three", "four"], k=5000)
    Path("my text.txt").write_text(" ".join(words))
    name = 'a: "b" #é😀'
    suite["variants"] = [{"name": name, "training": {"learning_rate": 1e-05}}]
    suite["tasks"] = [{"kind": "language_model", "data": {"path": "my text.txt"}, "length": 8}]
    rows = ablate.run(suite, seeds=1, jobs=1).rows.set_index("variant")
    assert rows.loc[name, "learning_rate"] == 1e-05
    assert list(rows.status) == ["ok", "ok"]
