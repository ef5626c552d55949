"""Tests what the program, whose path is the first argument, does with PyTorch."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import torch
from safetensors.torch import load_file

PROGRAM = str(Path(sys.argv.pop(1)).resolve())
TEXT = Path("docs/formulas.md").resolve()

SUITE = f"""
seeds: 1
model: {{layers: 2, width: 32, heads: 2}}
training: {{steps: 20, batch: 8, learning_rate: 5e-3}}
tasks:
  - {{name: novel, kind: language_model, data: {{path: {TEXT}}}, tokenizer: bytes, length: 16}}
variants:
  - {{name: mine, model: {{activation: {{kind: formula, forward: x * tanh(softplus(x))}}}}}}
"""
RUN = ["run", "suite.yaml"]
IN_TORCH = [*RUN, "--trainer", "torch", "--jobs", "1"]
BASELINE_ONLY = ["--variants", "vanilla", "--no-check"]


def model_class(source):
    names = {}
    exec(source, names)
    return names["Model"]


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.write("suite.yaml", SUITE)
        self.environment = os.environ | {"XDG_CACHE_HOME": str(self.folder / "cache")}

    def write(self, name, text, mode=0o644):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text)
        (self.folder / name).chmod(mode)

    def ablate(self, *words, status=0):
        done = subprocess.run(
            [PROGRAM, *words], cwd=self.folder, env=self.environment, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr if status else done.stdout

    def records(self, out):
        return [json.loads(path.read_text()) for path in self.folder.glob(f"{out}/records/*/*")]

    def losses(self, out):
        records = self.records(out)
        self.assertEqual({record["status"] for record in records}, {"ok"}, records)
        return sorted(record["test"]["metrics"]["loss"] for record in records)

    def assert_close(self, ours, theirs):
        torch.testing.assert_close(torch.tensor(ours), torch.tensor(theirs), atol=1e-4, rtol=0)


class Writing(InFolder):
    def test_an_export_holds_the_trained_weights(self):
        self.ablate(*RUN, "--out", "runs", "--no-check", "--set", "training.steps=150")
        self.ablate("export", "runs", "--variant", "mine", "--format", "torch", "--out", "model")
        model = model_class((self.folder / "model/model.py").read_text())().eval()
        vocabulary = json.loads((self.folder / "model/tokenizer.json").read_text())["model"][
            "vocab"
        ]
        tokens = torch.tensor([[vocabulary[letter] for letter in "parameters"]])
        untrained = model.loss(tokens[:, :-1], tokens[:, 1:])[0]
        model.load_state_dict(load_file(self.folder / "model/model.safetensors"))
        self.assertLess(model.loss(tokens[:, :-1], tokens[:, 1:])[0], untrained - 2)

    def test_a_model_takes_any_batch_and_any_length_up_to_its_longest(self):
        for variant in ["vanilla", "llama+alibi", "nanogpt", "mamba", "gated_deltanet", "gemma3"]:
            with self.subTest(variant):
                model = model_class(self.ablate("describe", variant, "--format", "torch"))().eval()
                tokens = torch.randint(256, (5, 64))
                whole = model(tokens)
                for rows, length in [(1, 1), (2, 17), (3, 63)]:
                    part = model(tokens[:rows, :length])
                    torch.testing.assert_close(part, whole[:rows, :length], atol=1e-4, rtol=1e-4)
                with self.assertRaisesRegex(ValueError, "at most 64 positions"):
                    model(torch.zeros(1, 65, dtype=torch.long))

    def test_first_weights_are_drawn_as_ours_are(self):
        variants = ["nanogpt", "t5", "mamba", "gated_deltanet", "fixup", "rope+switch"]
        self.write("suite.yaml", SUITE.replace("width: 32", "width: 64").replace("5e-3", "1e-12"))
        self.ablate(
            *RUN,
            "--variants",
            ",".join(variants),
            "--no-check",
            "--out",
            "runs",
            "--set",
            "training.steps=1",
            "--keep-weights",
        )
        torch.manual_seed(0)
        for variant in variants:
            self.ablate("export", "runs", "--variant", variant, "--format", "torch", "--out", "m")
            drawn = model_class((self.folder / "m/model.py").read_text())().state_dict()
            for name, ours in load_file(self.folder / "m/model.safetensors").items():
                with self.subTest(f"{variant}: {name}"):
                    if ours.numel() < 64:
                        continue
                    error = 6 * ours.std() / ours.numel() ** 0.5 + 1e-6
                    self.assertLess(abs(drawn[name].mean() - ours.mean()), error)
                    self.assertLess(abs(drawn[name].std() - ours.std()), error)

    def test_parameter_groups_follow_mup(self):
        mup = "heads: 2, parametrization: mup, base_width: 8"
        self.write("suite.yaml", SUITE.replace("heads: 2", mup))
        source = self.ablate("describe", "llama", "--suite", "suite.yaml", "--format", "torch")
        model = model_class(source)()
        groups = torch.optim.AdamW(model.parameter_groups(0.01)).param_groups
        rules = {p: (g["lr"], g["weight_decay"]) for g in groups for p in g["params"]}
        self.assertEqual(len(rules), len(list(model.parameters())))
        self.assert_close(rules[model.embedding.table], (0.01, 0.1))
        self.assert_close(rules[model.decoder.layers[1].mixer.query.weight], (0.01 / 4, 0.1 * 4))
        self.assert_close(rules[model.decoder.final_norm.gain], (0.01, 0.0))


class Training(InFolder):
    def test_a_study_has_our_scores_under_other_ids(self):
        self.ablate(*RUN, "--out", "runs")
        ours, ids = self.losses("runs"), {record["id"] for record in self.records("runs")}
        self.ablate(*IN_TORCH, "--out", "runs")
        theirs = [record for record in self.records("runs") if record["id"] not in ids]
        self.assert_close(sorted(record["test"]["metrics"]["loss"] for record in theirs), ours)
        self.assertEqual({one["versions"]["torch"] for one in theirs}, {str(torch.__version__)})
        plan = (self.folder / "runs/plan.json").read_text()
        self.assertFalse([one for one in ids if one in plan])

    def test_a_ladder_climbs_from_our_engine_to_two_processes(self):
        sizes = "sizes: {small: {width: 16}, large: {width: 32, trainer: torch, processes: 2}}\n"
        self.write("suite.yaml", SUITE + sizes)
        self.ablate(*RUN, *BASELINE_ONLY, "--out", "mixed", "--jobs", "1")
        self.ablate(*RUN, *BASELINE_ONLY, "--out", "ours", "--trainer", "builtin")
        self.assert_close(self.losses("mixed"), self.losses("ours"))
        ours = {record["id"] for record in self.records("ours")}
        shared = {
            record["configuration"]["model"]["width"]: record["id"] in ours
            for record in self.records("mixed")
        }
        self.assertEqual(shared, {16: True, 32: False})

    def test_a_killed_run_goes_on_to_the_same_bits(self):
        words = [*IN_TORCH, *BASELINE_ONLY, "--set", "training.steps=300"]
        words += ["--set", "model.dropout=0.1", "--checkpoint-seconds", "0.2"]
        self.ablate(*words, "--out", "whole")
        with subprocess.Popen(
            [PROGRAM, *words, "--out", "killed"],
            cwd=self.folder,
            env=self.environment,
            stderr=subprocess.DEVNULL,
        ) as process:
            while not list(self.folder.glob("killed/checkpoints/*/state.safetensors")):
                self.assertIsNone(process.poll())
                time.sleep(0.02)
            process.send_signal(signal.SIGKILL)
        self.assertEqual(self.records("killed"), [])
        self.ablate(*words, "--out", "killed")
        self.assertEqual(self.losses("killed"), self.losses("whole"))


class Manual(InFolder):
    def test_its_studies_can_be_planned(self):
        page = TEXT.with_name("pytorch.md").read_text()
        self.write("my_study.yaml", SUITE)
        for name, count in [("train.bin", 200_000), ("val.bin", 20_000)]:
            ids = torch.randint(50257, (count,)).to(torch.uint16)
            (self.folder / name).write_bytes(ids.numpy().tobytes())
        lines = re.findall(r"^ablate (run .*)$", page, re.MULTILINE)
        self.assertGreater(len(lines), 3)
        for number, suite in enumerate(re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)):
            self.write(f"{number}.yaml", suite + "tasks: [recall]\n")
            lines.append(f"run {number}.yaml")
        for line in lines:
            with self.subTest(line):
                words = [word for word in shlex.split(line, comments=True) if word != "--dry-run"]
                self.assertIn("runs to train", self.ablate(*words, "--dry-run"))


class Lacking(InFolder):
    def test_without_pytorch_the_message_says_what_to_install(self):
        self.write("bare", f'#!/bin/sh\nexec "{sys.executable}" -I -S "$@"\n', 0o755)
        for python in ["bare", "missing"]:
            self.environment["ABLATE_PYTHON"] = str(self.folder / python)
            self.assertIn("pip install torch", self.ablate(*IN_TORCH, status=2))

    def test_without_a_gpu_only_a_dry_run_or_slurm_will_do(self):
        self.environment["CUDA_VISIBLE_DEVICES"] = ""
        words = [*IN_TORCH, "--device", "cuda", "--processes", "2", *BASELINE_ONLY]
        self.assertIn("device cuda needs a GPU", self.ablate(*words, status=2))
        forecast = self.ablate(*words, "--dry-run")
        self.assertIn("Memory on each GPU for vanilla on novel: ", forecast)
        self.assertIn("Expected time: unknown", forecast)

        self.write("bin/sbatch", '#!/bin/sh\necho "$@" >>options; exit 1\n', 0o755)
        self.write("bin/scontrol", "#!/bin/sh\necho MaxArraySize = 9\n", 0o755)
        self.environment["PATH"] = f"{self.folder}/bin:{os.environ['PATH']}"
        self.ablate(*words, "--slurm", status=2)
        options = (self.folder / "options").read_text().split()
        self.assertLessEqual({"--gres=gpu:2", "--cpus-per-task=2"}, set(options))


class OnSlurm(InFolder):
    def test_two_processes_on_a_node_score_as_our_engine(self):
        self.assertTrue(os.environ.get("SLURM_CONF"), "start a cluster with tools/slurm_cluster")
        slurm = ["--processes", "2", "--slurm", "--sbatch=--cpus-per-task=1"]
        self.ablate(*IN_TORCH, *BASELINE_ONLY, *slurm, "--out", "theirs")
        self.ablate(*RUN, *BASELINE_ONLY, "--out", "ours")
        self.assert_close(self.losses("theirs"), self.losses("ours"))


if __name__ == "__main__":
    unittest.main()
