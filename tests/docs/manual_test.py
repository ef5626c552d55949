#!/usr/bin/env python3
"""Runs the manual's commands and YAML examples, shortened, with the program that is the argument.

Commands that build, install or start a cluster have tests of their own. Here they must name
scripts and Bazel targets that exist.
"""

import json
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = Path(sys.argv.pop(1)).resolve()
ROOT = Path("WORKSPACE").resolve().parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIALS = [page for page in PAGES if "tutorial" in page.name]  # tests/python follows those
PAGES = [page for page in PAGES if page not in TUTORIALS]
STUDIES = sorted(ROOT.glob("results/published/*/README.md"))
NEEDS_PYTORCH = re.compile(r"trainer:? torch|run ladder_124m")  # //tests/harness/torch has those

# `ablate` as the manual calls it, with less work to do.
SHORTENED = r"""
ablate() {
  case "$1" in
    run)
      set -- run --set max_seeds=3 --set max_tuning_seeds=1 "${@:2}"
      [[ " $* " == *" -- "* ]] || set -- "$@" --set training.steps=2 --no-check ;;
    judge) [[ " $* " == *" -- "* ]] || set -- "$@" --set training.steps=2 --no-check ;;
    bench) set -- "$@" --repetitions 5 --min-time 0.001 ;;
    compare) [[ $* == *quality* ]] || set -- "$@" --margin 1000 --rounds 5 ;;
    init) rm -f suite.yaml; "$PROGRAM" "$@" && cp my_study.yaml suite.yaml; return ;;
    check) set -- "${@/#all/rope}" ;;
  esac
  if [[ " $* " == *" --slurm "* ]]; then set -- "$@" --dry-run; fi
  "$PROGRAM" "${@/1024,8192/64,128}"
}
git() { if [[ $1 == log ]]; then echo 2026-01-31T14:05:00+01:00; else echo abc1234; fi; }
PATH=$PWD/bin:$PATH
"""

TRAINER = """import random, sys
random.seed(str(sys.argv))
score = 1 + random.random()
print(f"val loss {score}\\nval_bpb: {score}")
"""

# Files that the manual takes for granted.
PREPARATION = """
mkdir docs old new && ln -s "$PROGRAM" old/ablate && ln -s "$PROGRAM" new/ablate
cp my_study.yaml study.yaml && cp my_study.yaml suite.yaml && sed -i /^name:/d study.yaml
ablate bench --shapes tiny --out base.json && cp base.json head.json
ablate run study.yaml --out runs/main && cp -r runs/main runs/branch
"""


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)
    return [text for kind, text in found if kind in languages and not NEEDS_PYTORCH.search(text)]


def commands(page):
    lines = "".join(blocks(page, "sh", "")).replace("\\\n", " ").splitlines()
    return [re.sub(r"^(tools/bazel run //:ablate --|[\w/]+/ablate)", "ablate", x) for x in lines]


def write_corpora(folder, lines):
    (folder / "shards").mkdir()
    shutil.copy(ROOT / "tests/tasks/fixtures/snappy.parquet", folder / "shards")
    for name in ("train.bin", "val.bin"):
        (folder / name).write_bytes(" ".join(lines(40)).encode("utf-16-le"))
    chats = [[{"role": role, "content": x} for role in ("user", "assistant")] for x in lines(60)]
    (folder / "chat.jsonl").write_text("\n".join(json.dumps({"messages": x}) for x in chats))
    paragraphs = [
        {"context": x, "qas": [{"question": x[:9], "answers": [{"text": x.split()[3]}]}]}
        for x in lines(60)
    ]
    (folder / "squad.json").write_text(json.dumps({"data": [{"paragraphs": paragraphs}]}))


def write_data(folder):
    words = [a + b for a in "bdfgklmn" for b in ("a", "ee", "io", "u")]
    chance = random.Random(0)

    def lines(count):
        return [" ".join(chance.choices(words, k=8)) for _ in range(count)]

    (folder / "letters").mkdir()
    for name in ("novel.txt", "letters/a.txt", "letters/b.txt"):
        (folder / name).write_text("\n".join(lines(400)))
    for name in ("train.en", "train.de", "test.en", "test.de"):
        (folder / name).write_text("\n".join(lines(60)))
    for name in ("train.csv", "dev.csv", "test.csv"):
        rows = "".join(f"{line},{line[0]}\n" for line in lines(60))
        (folder / name).write_text("question,topic\n" + rows)
    write_corpora(folder, lines)
    scores = [f"{name},{seed},{chance.random()}\n" for name in ("adam", "sgd") for seed in range(3)]
    (folder / "scores.csv").write_text("variant,seed,value\n" + "".join(scores))
    (folder / "train.py").write_text(TRAINER)
    (folder / "prepare.py").touch()
    (folder / "mine.yaml").write_text(blocks(ROOT / "docs/external.md", "yaml")[0])
    (folder / "config.json").write_text('{"model_type": "llama", "num_key_value_heads": 8}')
    (folder / "bin").mkdir()
    (folder / "bin/python").symlink_to(sys.executable)


def as_suites(example):
    """Completes an example that shows only a part of a suite."""
    if example.startswith("data:"):
        kinds = {".csv": "classification\n    text: question\n    label: topic", ".en": "seq2seq"}
        for line in example.splitlines():
            kind = next((kinds[key] for key in kinds if key in line), "language_model")
            yield f"tasks:\n  - kind: {kind}\n    {line}\n"
    elif example.startswith("variant_options:"):
        yield example + f"variants: {re.findall(r'^  (.+?):', example, re.M)}\ntasks: [recall]\n"
    elif re.match(r"\w+:\n  summary:", example):  # an entry of the catalogue, which is linked in
        yield f"variants: [{example.split(':')[0]}]\ntasks: [recall]\n"
    else:
        yield example if "tasks:" in example else example + "tasks: [recall]\n"


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class ManualTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        write_data(self.folder)

    def shell(self, script):
        environment = {**os.environ, "PROGRAM": PROGRAM, "ABLATE_DATA_CACHE": self.folder / "cache"}
        done = subprocess.run(
            ["bash", "-ec", SHORTENED + script],
            cwd=self.folder,
            env=environment,
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, 0, f"{script}\n{done.stderr}")

    def test_yaml_examples_train(self):
        suites = [s for page in PAGES for text in blocks(page, "yaml") for s in as_suites(text)]
        self.assertGreater(len(suites), 10)
        for suite in suites:
            with self.subTest(suite):
                (self.folder / "example.yaml").write_text(suite)
                own = "kind: external" in suite
                trainer = " -- python train.py {settings}" if own else ""
                self.shell("ablate run example.yaml --seeds 1" + trainer)

    def test_commands_run(self):
        (self.folder / "my_study.yaml").write_text(blocks(ROOT / "docs/suites.md", "yaml")[0])
        self.shell(PREPARATION)
        lines = [line for page in PAGES for line in commands(page) if line.startswith("ablate ")]
        self.assertGreater(len(lines), 30)
        for line in lines:
            if "data fetch" in line and not os.environ.get("ABLATE_DATA_MIRROR"):
                continue
            with self.subTest(line):
                self.shell(line)
                if "--variants layer_scale" in line:  # later pages want the plain suite's results
                    self.shell("ablate run quick")

    def test_other_commands_name_what_exists(self):
        lines = [line for page in PAGES for line in commands(page) if "tools/" in line]
        self.assertGreater(len(lines), 5)
        for line in lines:
            with self.subTest(line):
                self.assertTrue(os.access(ROOT / re.search(r"tools/[\w/]+", line)[0], os.X_OK))
                for package, name in re.findall(r"//([\w/]*):(\w+)", line):
                    self.assertIn(f'name = "{name}"', (ROOT / package / "BUILD.bazel").read_text())

    def test_published_studies_can_be_planned_by_their_commands(self):
        if not os.environ.get("ABLATE_DATA_MIRROR"):
            self.skipTest("they need public data")
        (self.folder / "results").symlink_to(ROOT / "results")
        lines = [line for page in STUDIES for line in commands(page) if "ablate run" in line]
        self.assertGreaterEqual(len(lines), len(STUDIES))
        for line in lines:
            with self.subTest(line):
                self.shell(shlex.join([*shlex.split(line, comments=True), "--dry-run"]))

    def test_links_lead_somewhere(self):
        others = [*ROOT.glob("results/published/*/*.md"), *ROOT.glob("examples/*/*.md")]
        for page in [*PAGES, *TUTORIALS, ROOT / "CHANGELOG.md", *others]:
            prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
            for path, anchor in re.findall(r"\]\(([^:)#]*)#?([^:)]*)\)", prose):
                target = page.parent / path if path else page
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))


if __name__ == "__main__":
    unittest.main()
