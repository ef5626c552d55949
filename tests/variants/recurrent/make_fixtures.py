"""Writes fixtures/*.safetensors: what Hugging Face's recurrent models compute at toy size.

    pip install torch transformers==5.17.0 safetensors
    python tests/variants/recurrent/make_fixtures.py

Each file holds a batch, random weights under our names, and the logits and gradients that
transformers gives for them. Qwen3-Next's Gated DeltaNet layer stands in for the mixer of a Mamba.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import save_file
from torch import Tensor
from transformers.models.qwen3_next.modeling_qwen3_next import Qwen3NextGatedDeltaNet

VOCABULARY, WIDTH, LAYERS = 11, 12, 2
INNER, STATES, RANK = 2 * WIDTH, 5, 2
KEY_HEADS, VALUE_HEADS, KEY_WIDTH, VALUE_WIDTH = 2, 4, 5, 3
LENGTHS = (71, 20)  # beyond a chunk of theirs, and several of ours
UNSCORED = -100

# Reads one of their tensors, either its weights or its gradient.
Read = Callable[[str], Tensor]

# Our name, and their numbers in our layout.
Layout = Iterator[tuple[str, Tensor]]


def split(stacked: Tensor, suffix: str, **rows: int) -> Layout:
    for name, part in zip(rows, stacked.split(list(rows.values())), strict=True):
        yield f"{name}.{suffix}", part.t()


def split_by_key_head(weight: Tensor, **rows: int) -> Layout:
    parts = weight.view(KEY_HEADS, -1, WIDTH).split(list(rows.values()), 1)
    for name, part in zip(rows, parts, strict=True):
        yield f"{name}.weight", part.flatten(0, 1).T


def mamba(read: Read) -> Layout:
    yield from split(read("in_proj.weight"), "weight", value=INNER, gate=INNER)
    yield from split(read("x_proj.weight"), "weight", decay_down=RANK, key=STATES, query=STATES)
    yield "value.kernel", read("conv1d.weight")[:, 0].T
    yield "value.bias", read("conv1d.bias")
    yield "decay.weight", read("dt_proj.weight").T
    yield "decay.bias", read("dt_proj.bias")
    yield "skip", read("D")


def mamba2(read: Read) -> Layout:
    convolved = {"value": INNER, "key": STATES, "query": STATES}
    heads = len(read("D"))
    yield from split(read("in_proj.weight"), "weight", gate=INNER, **convolved, decay=heads)
    yield from split(read("conv1d.weight")[:, 0], "kernel", **convolved)
    yield from split(read("conv1d.bias"), "bias", **convolved)
    yield "decay.bias", read("dt_bias")
    yield "skip", read("D")
    yield "norm.gain", read("norm.weight")


def gated_deltanet(read: Read) -> Layout:
    group = VALUE_HEADS // KEY_HEADS
    values = group * VALUE_WIDTH
    yield from split_by_key_head(
        read("in_proj_qkvz.weight"), query=KEY_WIDTH, key=KEY_WIDTH, value=values, gate=values
    )
    yield from split_by_key_head(read("in_proj_ba.weight"), beta=group, decay=group)
    keys = KEY_HEADS * KEY_WIDTH
    kernels = read("conv1d.weight")[:, 0]
    yield from split(kernels, "kernel", query=keys, key=keys, value=KEY_HEADS * values)
    yield "decay.bias", read("dt_bias")
    yield "norm.gain", read("norm.weight")


def whole_model(read: Read, mixer: Callable[[Read], Layout]) -> Layout:
    def below(prefix: str) -> Read:
        return lambda name: read(f"{prefix}.{name}")

    yield "embedding.table", read("backbone.embeddings.weight")
    yield "decoder.final_norm.gain", read("backbone.norm_f.weight")
    for i in range(LAYERS):
        ours, theirs = f"decoder.{i}.mixer", f"backbone.layers.{i}"
        yield f"{ours}.residual.norm.gain", read(f"{theirs}.norm.weight")
        yield f"{ours}.log_rate", read(f"{theirs}.mixer.A_log").t()
        yield f"{ours}.out.weight", read(f"{theirs}.mixer.out_proj.weight").T
        for name, tensor in mixer(below(f"{theirs}.mixer")):
            yield f"{ours}.{name}", tensor


def build(name: str) -> Any:
    shared = {
        "vocab_size": VOCABULARY,
        "hidden_size": WIDTH,
        "num_hidden_layers": LAYERS,
        "state_size": STATES,
        "tie_word_embeddings": True,
    }
    if name == "mamba2":
        return transformers.Mamba2ForCausalLM(
            transformers.Mamba2Config(num_heads=4, head_dim=6, n_groups=1, chunk_size=32, **shared)
        )
    model = transformers.MambaForCausalLM(transformers.MambaConfig(time_step_rank=RANK, **shared))
    if name == "gated_deltanet":
        config = transformers.Qwen3NextConfig(
            hidden_size=WIDTH,
            linear_num_key_heads=KEY_HEADS,
            linear_num_value_heads=VALUE_HEADS,
            linear_key_head_dim=KEY_WIDTH,
            linear_value_head_dim=VALUE_WIDTH,
            linear_conv_kernel_dim=3,
            rms_norm_eps=1e-3,
        )
        for i, layer in enumerate(model.backbone.layers):
            layer.mixer = Qwen3NextGatedDeltaNet(config, i)
    return model


def fixture(model: Any, mixer: Callable[[Read], Layout]) -> dict[str, Tensor]:
    weights = dict(model.eval().named_parameters())
    with torch.no_grad():
        for name, weight in weights.items():
            if name.endswith(("A_log", "dt_bias", "dt_proj.bias")):
                weight.normal_(-1.5, 1)  # memories from a few tokens to the whole row
            else:
                weight.normal_(1 if weight.dim() == 1 and name.endswith("weight") else 0, 0.4)
    mask = torch.arange(max(LENGTHS)) < torch.tensor(LENGTHS)[:, None]
    tokens = torch.randint(VOCABULARY, mask.shape)
    labels = tokens.masked_fill(~mask, UNSCORED)
    targets = torch.nn.functional.pad(labels[:, 1:], (0, 1), value=UNSCORED)
    output = model(input_ids=tokens, attention_mask=mask.long(), labels=labels, use_cache=False)
    output.loss.backward()
    tensors = {
        "tokens": tokens,
        "lengths": mask.sum(1),
        "targets": targets.clamp(min=-1),
        "logits": output.logits[targets != UNSCORED],
    }
    ours = dict(whole_model(lambda name: weights[name], mixer))
    assert sum(map(torch.numel, ours.values())) == sum(map(torch.numel, weights.values()))
    tensors |= {f"weight/{name}": weight for name, weight in ours.items()}
    for name, gradient in whole_model(lambda theirs: weights[theirs].grad, mixer):
        tensors[f"gradient/{name}"] = gradient
    return {name: value.detach().float().contiguous().clone() for name, value in tensors.items()}


def main() -> None:
    for mixer in (mamba, mamba2, gated_deltanet):
        model = build(mixer.__name__)
        torch.manual_seed(0)
        path = Path(__file__).parent / "fixtures" / f"{mixer.__name__}.safetensors"
        save_file(fixture(model, mixer), path)


if __name__ == "__main__":
    main()
