"""Trains a model of each family, exports it, loads it in transformers and compares the logits.

Usage: round_trip.py ABLATE TRAINED_LOGITS, with torch and transformers. Nothing is downloaded.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
import transformers

TEXT = Path("docs/method.md").resolve()
TOLERANCE = 1e-4
LENGTH = 32
SENTENCE = "The same seed gives the same bits on one machine."

LLAMA3 = {"rope_type": "llama3", "rope_theta": 5e5, "original_max_position_embeddings": 16}
LLAMA3 |= {"factor": 8.0, "low_freq_factor": 0.5, "high_freq_factor": 4.0}
WINDOWS = {"use_sliding_window": True, "sliding_window": 5, "max_window_layers": 1}

# A model_type with the fields of a full-sized configuration, and the variant to train on it.
CASES: list[tuple[str, dict[str, Any] | None, str]] = [
    ("gpt2", {}, "vanilla"),
    ("llama", {"num_key_value_heads": 8, "rope_parameters": LLAMA3}, "vanilla"),
    ("mistral", {"sliding_window": 7}, "vanilla"),
    ("qwen2", WINDOWS | {"num_key_value_heads": 16, "tie_word_embeddings": True}, "vanilla"),
    ("qwen3", {"hidden_size": 2048, "num_key_value_heads": 16}, "vanilla"),
    ("qwen3_next", {"num_experts": 4, "num_experts_per_tok": 2}, "vanilla"),
    ("gemma3_text", {"sliding_window": 5, "sliding_window_pattern": 2}, "vanilla"),
    ("olmo2", {}, "vanilla"),
    ("t5", {}, "vanilla"),
    ("t5", {"feed_forward_proj": "gated-gelu"}, "tied_inputs"),
    ("gpt2", None, "nanogpt"),
    ("llama", None, "rope+rmsnorm+swiglu"),
    ("mistral", None, "llama+sliding_window"),
    ("qwen3", None, "qwen3"),
    ("qwen3_next", None, "qwen3_next"),
    ("gemma3_text", None, "gemma3"),
    ("olmo2", None, "olmo2"),
    ("t5", None, "t5"),
]

# At these a preset's export may also be refused, but what is written must load.
USUAL_SIZE = {"layers": 2, "width": 48, "heads": 4}
ODD_SIZES = [
    {"layers": 2, "width": 50, "heads": 4, "head_width": 8},
    {"layers": 1, "width": 21, "heads": 3},
    {"layers": 7, "width": 12, "heads": 1, "head_width": 20, "ffn_width": 5},
    {"layers": 4, "width": 12, "heads": 6},
]


def output(*words: object) -> str:
    return subprocess.run(
        [str(word) for word in words], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def write_suite(
    folder: Path, model_type: str, fields: dict[str, Any] | None, variant: str, size: dict[str, int]
) -> Path:
    model: dict[str, Any] = dict(size)
    if fields is not None:
        transformers.AutoConfig.for_model(model_type, **fields).save_pretrained(folder)
        model["from"] = "config.json"
    elif model_type == "t5":
        model["architecture"] = "encoder_decoder"
    task = {
        "kind": "span_corruption" if model_type == "t5" else "language_model",
        "data": {"path": str(TEXT)},
        "length": 2 * LENGTH,
    }
    training = {"steps": 100, "batch": 8, "learning_rate": 0.01}
    suite = {"baseline": variant, "seeds": 1, "model": model, "training": training, "tasks": [task]}
    (folder / "suite.yaml").write_text(json.dumps(suite))
    return folder / "suite.yaml"


def largest_difference(folder: Path, trained_logits: Path, model_type: str) -> float:
    """An empty `model_type` stands for any."""
    paired = json.loads((folder / "model/config.json").read_text())["model_type"] == "t5"
    auto = transformers.AutoModelForSeq2SeqLM if paired else transformers.AutoModelForCausalLM
    model, loading = auto.from_pretrained(folder / "model", output_loading_info=True)
    if (model_type and model.config.model_type != model_type) or any(loading.values()):
        raise ValueError(f"loaded as {model.config.model_type}: {loading}")
    run = model.config.ablate["run"]
    record = next(folder.glob(f"runs/records/*/{run}.json"))
    length = min(LENGTH, json.loads(record.read_text())["configuration"]["shape"]["max_length"])
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(folder / "model")
    tokens = tokenizer(SENTENCE).input_ids
    if tokenizer.decode(tokens) != SENTENCE:
        raise ValueError(f"the tokenizer gives back {tokenizer.decode(tokens)!r}")
    tokens = tokens[:length]
    weights = folder / f"runs/weights/{run}.safetensors"
    ours = torch.tensor(json.loads(output(trained_logits, record, weights, *tokens)))
    ids = torch.tensor([tokens])
    with torch.no_grad():
        theirs = model(ids, **({"decoder_input_ids": ids} if paired else {})).logits
        model.generate(ids[:, :4], max_new_tokens=4)
    return float((theirs.flatten() - ours).abs().max())


def main() -> int:
    ablate, trained_logits = (Path(word) for word in sys.argv[1:])
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    cases = [(*case, USUAL_SIZE) for case in CASES]
    cases += [(*case, size) for case in CASES if case[1] is None for size in ODD_SIZES]
    differences = []
    for model_type, fields, variant, size in cases:
        print(model_type, "preset" if fields is None else "from", variant, size, end=": ")
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            suite = write_suite(folder, model_type, fields, variant, size)
            try:
                output(
                    ablate, "run", suite, "--out", folder / "runs", "--no-check", "--keep-weights"
                )
                output(ablate, "export", folder / "runs", "--out", folder / "model")
            except subprocess.CalledProcessError as error:
                if size == USUAL_SIZE or error.returncode != 2 or (folder / "model").exists():
                    raise
                print("refused", flush=True)
                continue
            expected_type = model_type if size == USUAL_SIZE else ""
            differences.append(largest_difference(folder, trained_logits, expected_type))
        print(f"{differences[-1]:.1e}", flush=True)
    return 0 if all(difference <= TOLERANCE for difference in differences) else 1


if __name__ == "__main__":
    sys.exit(main())
