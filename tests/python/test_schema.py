"""Another library reads the suites and applies the schema, as an editor would."""

import json
import re
import subprocess
from pathlib import Path

import jsonschema
import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
FILES = [*ROOT.glob("tasks/suites/*.yaml"), ROOT / "examples/pytorch/study.yaml"]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("results/published/*/README.md")]


def manual_examples():
    for page in PAGES:
        for text in re.findall(r"^```yaml\n(.*?)^```$", page.read_text(), re.M | re.S):
            if text.startswith("data:"):
                yield from (f"tasks:\n- kind: seq2seq\n  {line}" for line in text.splitlines())
            elif entry := re.match(r"(\w+):\n(?=  summary:)", text):  # of the catalogue
                yield f"variants:\n- name: {entry[1]}\n{text[entry.end() :]}"
            else:
                yield text


@pytest.fixture(scope="module")
def validator(binary):
    schema = json.loads(subprocess.check_output([binary, "schema"]))
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


def test_built_in_suites_and_the_manuals_examples_pass(validator):
    texts = [path.read_text() for path in FILES] + list(manual_examples())
    assert len(texts) > 40
    for text in texts:
        if "residual: layer_scale" not in text:  # which the reader adds in C++
            validator.validate(yaml.safe_load(text))


def test_built_in_variants_pass(validator):
    for path in ROOT.glob("variants/named/*.yaml"):
        for name, keys in yaml.safe_load(path.read_text()).items():
            own = {key: keys[key] for key in keys.keys() - {"default", "caveats"}}
            validator.validate({"variants": [{"name": name, **own}]})


@pytest.mark.parametrize(
    "text",
    [
        "varaints: [rope]",
        "seeds: many",
        "training: {device: cuda}",
        "training: {steps: 0}",
        "training: {optimizer: {kind: muon, colour: 1}}",
        "model: {mixer: atention}",
        "model: {mixer: {kind: attention, kv_head: 2}}",
        "model: {by_layer: [{layers: all, stack: plain}]}",
        "variants: [{model: {width: x2}}]",
        "sizes: {small: {widht: 8}}",
        "tasks: [recal]",
        "tasks: [{name: a}]",
        "tasks: [{kind: recall, data: austen}]",
        "tasks: [{kind: language_model, data: {path: a.txt, overlap: maybe}}]",
        "tasks: [{kind: recall, probes: [shufle]}]",
    ],
)
def test_a_mistake_is_caught(validator, text):
    assert not validator.is_valid(yaml.safe_load(text))
