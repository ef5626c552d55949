"""Writes fixtures/: what Hugging Face's models compute at toy size, and their parameter counts.

    python tests/variants/parity/make_fixtures.py    # with torch, transformers 5.17 and safetensors

Each .safetensors file holds a configuration, a batch, random weights, and the logits, loss and
gradients that transformers gives for them. Weights keep their names, which the links in
variants/family turn into ours; those of parts that no family has are renamed here. Nothing is
downloaded.
"""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import save_file
from torch import Tensor
from transformers.models.llama.modeling_llama import LlamaMLP
from transformers.models.switch_transformers import modeling_switch_transformers as switch

VOCABULARY, WIDTH, HEADS, FFN, LAYERS, EXPERTS = 40, 24, 4, 36, 2, 4
HEAD_WIDTH = WIDTH // HEADS
BLOOM_HEADS = 6  # no power of two, for ALiBi's second series of slopes
RANK, ROTARY_WIDTH = 7, 4  # of DeepSeek's attention
BALANCE = 0.5  # heavy, so that its gradient shows beside the task's
INPUT_LENGTHS = (135, 50)  # beyond a tile of attention, and T5's last bucket
SOURCE_LENGTHS = (77, 133)
UNSCORED = -100

# Reads one of their tensors, either its weights or its gradient.
Read = Callable[[str], Tensor]

# Our name, and their numbers in our layout.
Layout = Iterator[tuple[str, Tensor]]


def affine(ours: str, weight: Tensor, bias: Tensor) -> Layout:
    yield f"{ours}.weight", weight
    yield f"{ours}.bias", bias


def layer_norm(read: Read, ours: str, theirs: str) -> Layout:
    yield f"{ours}.gain", read(f"{theirs}.weight")
    yield f"{ours}.bias", read(f"{theirs}.bias")


def bloom_layout(read: Read) -> Layout:
    yield "embedding.table", read("transformer.word_embeddings.weight")
    yield from layer_norm(read, "decoder.final_norm", "transformer.ln_f")
    for i in range(LAYERS):
        ours, theirs = f"decoder.{i}", f"transformer.h.{i}"
        yield from layer_norm(read, f"{ours}.mixer.residual.norm", f"{theirs}.input_layernorm")
        yield from layer_norm(
            read, f"{ours}.feed_forward.residual.norm", f"{theirs}.post_attention_layernorm"
        )
        fused = f"{theirs}.self_attention.query_key_value"
        weights = read(f"{fused}.weight").view(BLOOM_HEADS, 3, -1, WIDTH)
        biases = read(f"{fused}.bias").view(BLOOM_HEADS, 3, -1)
        for j, name in enumerate(("query", "key", "value")):
            yield from affine(
                f"{ours}.mixer.{name}", weights[:, j].flatten(0, 1).T, biases[:, j].flatten()
            )
        for name, source in (
            ("mixer.out", f"{theirs}.self_attention.dense"),
            ("feed_forward.up", f"{theirs}.mlp.dense_h_to_4h"),
            ("feed_forward.down", f"{theirs}.mlp.dense_4h_to_h"),
        ):
            yield from affine(f"{ours}.{name}", read(f"{source}.weight").T, read(f"{source}.bias"))


def experts_layout(read: Read) -> Layout:
    for side, sublayer in (("encoder", 1), ("decoder", 2)):
        ours, theirs = f"{side}.1.feed_forward", f"{side}.block.1.layer.{sublayer}.mlp"
        yield f"{ours}.router.weight", read(f"{theirs}.router.classifier.weight").T
        for name, source in (("up", "wi"), ("down", "wo")):
            each = [read(f"{theirs}.experts.expert_{e}.{source}.weight").T for e in range(EXPERTS)]
            yield f"{ours}.experts.{name}", torch.stack(each)


def decoder_layout(read: Read, layer_layout: Callable[[Read], Layout]) -> Layout:
    """A model with Llama's tables and norms, whose layers' other parts `layer_layout` names."""

    def below(prefix: str) -> Read:
        return lambda name: read(f"{prefix}.{name}")

    yield "embedding.table", read("model.embed_tokens.weight")
    yield "embedding.output_table", read("lm_head.weight")
    yield "decoder.final_norm.gain", read("model.norm.weight")
    for i in range(LAYERS):
        own = below(f"model.layers.{i}")
        yield f"decoder.{i}.mixer.residual.norm.gain", own("input_layernorm.weight")
        yield f"decoder.{i}.feed_forward.residual.norm.gain", own("post_attention_layernorm.weight")
        yield f"decoder.{i}.mixer.out.weight", own("self_attn.o_proj.weight").T
        for name, tensor in layer_layout(own):
            yield f"decoder.{i}.{name}", tensor


def gated_layout(read: Read, ours: str, theirs: str) -> Layout:
    for name in ("gate", "up", "down"):
        yield f"{ours}.{name}.weight", read(f"{theirs}.{name}_proj.weight").T


def deepseek_layer(read: Read) -> Layout:
    def by_head(name: str, **rows: int) -> Layout:
        parts = read(f"self_attn.{name}.weight").unflatten(0, (HEADS, -1))
        for ours, part in zip(rows, parts.split(list(rows.values()), 1), strict=True):
            yield f"mixer.{ours}.weight", part.flatten(0, 1).T

    latent, rotary_key = read("self_attn.kv_a_proj_with_mqa.weight").split([RANK, ROTARY_WIDTH])
    yield "mixer.latent.weight", latent.T
    yield "mixer.latent.gain", read("self_attn.kv_a_layernorm.weight")
    yield "mixer.rotary_key.weight", rotary_key.T
    yield "mixer.query_latent.weight", read("self_attn.q_a_proj.weight").T
    yield "mixer.query_latent.gain", read("self_attn.q_a_layernorm.weight")
    yield from by_head("q_b_proj", query=HEAD_WIDTH, rotary_query=ROTARY_WIDTH)
    yield from by_head("kv_b_proj", key=HEAD_WIDTH, value=HEAD_WIDTH)
    gate, up = read("mlp.experts.gate_up_proj").mT.chunk(2, -1)
    yield "feed_forward.experts.gate", gate
    yield "feed_forward.experts.up", up
    yield "feed_forward.experts.down", read("mlp.experts.down_proj").mT
    yield from affine(
        "feed_forward.router", read("mlp.gate.weight").T, read("mlp.gate.e_score_correction_bias")
    )
    yield from gated_layout(read, "feed_forward.shared", "mlp.shared_experts")


def gpt_oss_layer(read: Read) -> Layout:
    def paired(rows: Tensor) -> Tensor:
        """Their rope turns channels m and m + half together, and ours 2m and 2m + 1."""
        return rows.unflatten(0, (-1, 2, HEAD_WIDTH // 2)).transpose(1, 2).flatten(0, 2)

    for name in ("query", "key", "value"):
        weight, bias = (read(f"self_attn.{name[0]}_proj.{part}") for part in ("weight", "bias"))
        if name != "value":
            weight, bias = paired(weight), paired(bias)
        yield from affine(f"mixer.{name}", weight.T, bias)
    yield "mixer.out.bias", read("self_attn.o_proj.bias")
    yield "mixer.hooks.sink.sinks", read("self_attn.sinks")
    yield from gated_layout(read, "feed_forward", "mlp")


def no_layout(_read: Read) -> Layout:
    yield from ()


def build(config: Any) -> Any:
    if config.is_encoder_decoder:
        return transformers.AutoModelForSeq2SeqLM.from_config(config)
    # Its grouped products need wider rows than ours.
    return transformers.AutoModelForCausalLM.from_config(config, experts_implementation="eager")


def configs() -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each fixture's name, its model_type and its fields."""
    t5 = {"d_model": WIDTH, "d_kv": HEAD_WIDTH, "d_ff": FFN, "num_heads": HEADS}
    t5 |= {"num_layers": LAYERS, "num_decoder_layers": LAYERS}
    yield "t5", "t5", t5
    gated = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False, "d_kv": 4}
    yield "t5_gated", "t5", t5 | gated | {"relative_attention_num_buckets": 16}
    sparse = {"num_sparse_encoder_layers": 1, "num_sparse_decoder_layers": 1}
    sparse |= {"num_experts": EXPERTS, "expert_capacity": 1000}
    yield "switch", "switch_transformers", t5 | sparse

    common: dict[str, Any] = {"hidden_size": WIDTH, "num_hidden_layers": LAYERS}
    yield (
        "gpt2",
        "gpt2",
        common | {"n_head": HEADS, "n_inner": FFN, "n_positions": INPUT_LENGTHS[0]},
    )
    yield "bloom", "bloom", common | {"n_head": BLOOM_HEADS}

    common |= {"num_attention_heads": HEADS, "intermediate_size": FFN * 2 // 3}
    yield "llama", "llama", common
    common |= {"num_key_value_heads": HEADS // 2}
    yield "llama_grouped", "llama", common
    rope = {"rope_type": "llama3", "rope_theta": 100.0, "original_max_position_embeddings": 64}
    rope |= {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
    biases = {"attention_bias": True, "mlp_bias": True}
    yield (
        "llama3",
        "llama",
        common | biases | {"rope_parameters": rope, "tie_word_embeddings": True},
    )
    rope = {"rope_type": "linear", "rope_theta": 1e6, "factor": 2.0}
    yield "mistral", "mistral", common | {"sliding_window": 9, "rope_parameters": rope}
    window = {"use_sliding_window": True, "sliding_window": 17, "max_window_layers": 1}
    yield "qwen2", "qwen2", common | window
    yield "qwen3", "qwen3", common | {"head_dim": 8, "rms_norm_eps": 0.01}
    yield "olmo2", "olmo2", common | {"pad_token_id": None}

    rope = {"rope_theta": 300.0, "rope_local_base_freq": 20.0}
    rope |= {"rope_scaling": {"rope_type": "linear", "factor": 2.0}}
    window = {"sliding_window": 11, "sliding_window_pattern": 2}
    gemma = {"head_dim": 8, "query_pre_attn_scalar": 5, "final_logit_softcapping": 3.0}
    yield "gemma3", "gemma3_text", common | rope | window | gemma | {"pad_token_id": None}

    delta = {"linear_num_key_heads": 2, "linear_num_value_heads": 4, "linear_conv_kernel_dim": 3}
    delta |= {"linear_key_head_dim": 5, "linear_value_head_dim": 3}
    experts = {"num_experts": EXPERTS, "num_experts_per_tok": 2, "moe_intermediate_size": 5}
    layers = {"num_hidden_layers": 3, "full_attention_interval": 2, "mlp_only_layers": [2]}
    sizes = {"head_dim": 16, "shared_expert_intermediate_size": 7}
    yield "qwen3_next", "qwen3_next", common | delta | experts | layers | sizes

    rope = {"rope_type": "default", "rope_theta": 1e4}
    sizes = {"head_dim": HEAD_WIDTH, "sliding_window": 13}
    yield "gpt_oss", "gpt_oss", common | sizes | {"rope_parameters": rope, "rms_norm_eps": 1e-6}

    latent = {"kv_lora_rank": RANK, "q_lora_rank": 9, "qk_rope_head_dim": ROTARY_WIDTH}
    latent |= {"qk_nope_head_dim": HEAD_WIDTH, "v_head_dim": HEAD_WIDTH}
    experts = {"n_routed_experts": EXPERTS, "num_experts_per_tok": 2, "moe_intermediate_size": 6}
    experts |= {"n_group": 1, "topk_group": 1, "first_k_dense_replace": 0}
    yield "deepseek_v3", "deepseek_v3", common | latent | experts | {"num_key_value_heads": HEADS}


def counts() -> Iterator[dict[str, Any]]:
    """Each family at its default size, at another, and as a suite's keys would shrink that."""
    small = {"hidden_size": 896, "num_hidden_layers": 24, "num_attention_heads": 14}
    tiny = {"hidden_size": 112, "num_hidden_layers": 3, "num_attention_heads": 7}
    llama = {"intermediate_size": 4864, "num_key_value_heads": 2, "tie_word_embeddings": True}
    tiny_llama = {"intermediate_size": 608, "num_key_value_heads": 1}
    own: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
        "gpt2": ({"n_positions": 512}, {}),
        "llama": (llama, tiny_llama),
        "mistral": (llama, tiny_llama),
        "qwen2": (llama, tiny_llama),
        "qwen3": (llama, tiny_llama | {"head_dim": 32}),
        "olmo2": (llama, tiny_llama),
        "gemma3_text": (llama, tiny_llama | {"head_dim": 64}),
        "qwen3_next": (
            llama | {"linear_num_key_heads": 14, "linear_num_value_heads": 28},
            tiny_llama
            | {"head_dim": 64, "linear_key_head_dim": 32, "linear_value_head_dim": 32}
            | {"linear_num_key_heads": 7, "linear_num_value_heads": 14}
            | {"moe_intermediate_size": 64, "shared_expert_intermediate_size": 64}
            | {"full_attention_interval": 3},  # the last layer keeps attention
        ),
        "t5": (
            {"d_ff": 1024, "d_kv": 32, "num_decoder_layers": 24, "feed_forward_proj": "gated-gelu"},
            {"d_ff": 128, "d_kv": 8, "num_decoder_layers": 3},
        ),
    }

    def count(model_type: str, fields: dict[str, Any]) -> int:
        with torch.device("meta"):
            model = build(transformers.AutoConfig.for_model(model_type, **fields))
        return int(model.num_parameters())

    for model_type, (stated, shrunk) in own.items():
        for fields, keys, same in (
            ({}, "", {}),
            (small | stated, "", {}),
            (small | stated, "width: 112, layers: 3, heads: 7", tiny | shrunk),
        ):
            yield {
                "config": {"model_type": model_type} | fields,
                "keys": keys,
                "parameters": count(model_type, fields | same),
            }


def randomize(model: Any) -> None:
    """Large enough for attention to be far from uniform, with no gain at 1 and no bias at 0."""
    with torch.no_grad():
        for name, weight in model.named_parameters():
            is_gain = weight.dim() == 1 and name.endswith("weight")
            is_table = "relative_attention_bias" in name or name == "shared.weight"
            weight.normal_(1 if is_gain else 0, 1 if is_table or "sinks" in name else 0.2)
            if name.endswith(("A_log", "dt_bias")):
                weight.normal_(-1.5, 1)  # memories from a few tokens to the whole row


def draw(lengths: tuple[int, int]) -> tuple[Tensor, Tensor]:
    """Tokens, and whether each is short of the padding."""
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    return torch.randint(VOCABULARY, mask.shape), mask


def watch_routers(model: Any) -> list[Tensor]:
    """The list that gets each router's balance loss on each row's tokens: Switch's by their
    formula, and for DeepSeek the term whose gradient is each expert's excess load."""
    losses: list[Tensor] = []

    def watch(router: Any, lengths: tuple[int, int]) -> None:
        def record(_module: Any, _inputs: Any, logits: Tensor) -> None:
            for row, length in zip(logits.view(len(lengths), -1, EXPERTS), lengths, strict=True):
                shares = row[None, :length].softmax(-1)
                loss = switch.load_balancing_loss_func(shares, shares.argmax(-1))
                losses.append(BALANCE * loss / len(lengths))

        router.register_forward_hook(record)

    def record_loads(router: Any, _inputs: Any, outputs: tuple[Tensor, ...]) -> None:
        rows = outputs[2].unflatten(0, (len(INPUT_LENGTHS), -1))
        for row, length in zip(rows, INPUT_LENGTHS, strict=True):
            loads = row[:length].flatten().bincount(minlength=EXPERTS).float()
            losses.append(router.e_score_correction_bias @ (loads - loads.mean()) / len(rows))

    for name, module in model.named_modules():
        if hasattr(module, "e_score_correction_bias"):
            module.register_forward_hook(record_loads)
        if name.endswith("router.classifier"):
            watch(module, SOURCE_LENGTHS if name.startswith("encoder") else INPUT_LENGTHS)
    return losses


def run(model: Any) -> dict[str, Tensor]:
    """A batch and what the model makes of it. Leaves the gradients in the model."""
    tokens, mask = draw(INPUT_LENGTHS)
    tensors = {"input.tokens": tokens, "input.lengths": mask.sum(1)}
    balance_losses = watch_routers(model)
    if model.config.is_encoder_decoder:
        source, source_mask = draw(SOURCE_LENGTHS)
        tensors |= {"source.tokens": source, "source.lengths": source_mask.sum(1)}
        targets = draw(INPUT_LENGTHS)[0].masked_fill(~mask, UNSCORED)
        output = model(
            input_ids=source,
            attention_mask=source_mask.long(),
            decoder_input_ids=tokens,
            decoder_attention_mask=mask.long(),
            labels=targets,
        )
    else:
        labels = tokens.masked_fill(~mask, UNSCORED)
        targets = torch.nn.functional.pad(labels[:, 1:], (0, 1), value=UNSCORED)
        output = model(input_ids=tokens, attention_mask=mask.long(), labels=labels)
    objective = output.loss + sum(balance_losses)
    objective.backward()
    return tensors | {
        "targets": targets.clamp(min=-1),
        "logits": output.logits[targets != UNSCORED],
        "loss": output.loss,
        "objective": objective,
    }


def as_saved(name: str, tensor: Tensor) -> Layout:
    """Under the names of a checkpoint, which has a tensor for each expert."""
    module, _, last = name.rpartition(".")
    if not module.endswith("experts"):
        yield name.replace(".mlp.w", ".DenseReluDense.w"), tensor  # Switch's dense layers are T5's
        return
    parts = last.removesuffix("_proj").split("_")
    for expert, stacked in enumerate(tensor):
        for part, matrix in zip(parts, stacked.chunk(len(parts)), strict=True):
            yield f"{module}.{expert}.{part}_proj.weight", matrix


def adapt(name: str, model: Any) -> None:
    if name == "bloom":
        model.transformer.word_embeddings_layernorm = torch.nn.Identity()  # no part of ALiBi
    if name == "t5_gated":  # untied, as the checkpoints of version 1.1 are
        model.lm_head.weight = torch.nn.Parameter(model.shared.weight.clone())
        model.config.tie_word_embeddings = False
    if name == "gpt_oss":  # its attention, with Llama's feed-forward
        model.config.mlp_bias = False
        for layer in model.model.layers:
            layer.mlp = LlamaMLP(model.config)
            layer.mlp.register_forward_hook(lambda _module, _inputs, output: (output, None))
    if name == "deepseek_v3":
        for layer in model.model.layers:
            layer.mlp.gate.e_score_correction_bias = torch.nn.Parameter(torch.zeros(EXPERTS))


LAYOUTS: dict[str, Callable[[Read], Layout]] = {
    "bloom": bloom_layout,
    "switch": experts_layout,
    "deepseek_v3": lambda read: decoder_layout(read, deepseek_layer),
    "gpt_oss": lambda read: decoder_layout(read, gpt_oss_layer),
}


def fixture(model: Any, layout: Callable[[Read], Layout]) -> dict[str, Tensor]:
    randomize(model.eval())
    tensors = run(model)
    weights = dict(model.named_parameters())
    left = dict(weights)

    def take(name: str) -> Tensor:
        left.pop(name, None)
        return torch.as_tensor(weights[name])

    tensors |= {f"weight/{name}": weight for name, weight in layout(take)}
    for name, gradient in layout(lambda theirs: weights[theirs].grad):
        tensors[f"gradient/{name}"] = gradient
    for name, weight in left.items():
        for kind, tensor in (("weight", weight), ("gradient", weight.grad)):
            tensors |= {f"{kind}/{saved}": part for saved, part in as_saved(name, tensor)}
    return {name: value.detach().float().contiguous().clone() for name, value in tensors.items()}


def main() -> None:
    folder = Path(__file__).parent / "fixtures"
    for name, model_type, fields in configs():
        tokens = {"vocab_size": VOCABULARY, "bos_token_id": 1, "eos_token_id": 2}
        model = build(transformers.AutoConfig.for_model(model_type, **tokens, **fields))
        adapt(name, model)
        torch.manual_seed(0)
        metadata = {"config": model.config.to_json_string()}
        save_file(
            fixture(model, LAYOUTS.get(name, no_layout)), folder / f"{name}.safetensors", metadata
        )
    lines = ",\n".join(json.dumps(entry) for entry in counts())
    (folder / "counts.json").write_text(f"[\n{lines}\n]\n")


if __name__ == "__main__":
    main()
