"""Writes fixtures/*.safetensors: what Hugging Face's models compute at toy size.

    pip install torch transformers==5.17.0 safetensors
    python tests/variants/parity/make_fixtures.py

Each file holds a batch, random weights under our names, and the logits, loss and gradients that
transformers gives for them. Nothing is downloaded.
"""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import save_file
from torch import Tensor
from transformers.models.switch_transformers import modeling_switch_transformers as switch

VOCABULARY, WIDTH, HEADS, FFN, LAYERS, EXPERTS = 40, 24, 4, 36, 2, 4
HEAD_WIDTH = WIDTH // HEADS
BLOOM_HEADS = 6  # no power of two, for ALiBi's second series of slopes
BALANCE = 0.5  # heavy, so that its gradient shows beside the task's
INPUT_LENGTHS = (135, 50)  # beyond a tile of attention, and T5's last bucket
SOURCE_LENGTHS = (77, 133)
UNSCORED = -100

# Reads one of their tensors, either its weights or its gradient.
Read = Callable[[str], Tensor]

# Our name, their numbers in our layout, and the factor from their weights to ours.
Layout = Iterator[tuple[str, Tensor, float]]


def affine(ours: str, weight: Tensor, bias: Tensor) -> Layout:
    yield f"{ours}.weight", weight, 1
    yield f"{ours}.bias", bias, 1


def layer_norm(read: Read, ours: str, theirs: str) -> Layout:
    yield f"{ours}.gain", read(f"{theirs}.weight"), 1
    yield f"{ours}.bias", read(f"{theirs}.bias"), 1


def gpt2_layout(read: Read) -> Layout:
    yield "embedding.table", read("transformer.wte.weight"), 1
    yield "position.table", read("transformer.wpe.weight"), 1
    yield from layer_norm(read, "decoder.final_norm", "transformer.ln_f")
    for i in range(LAYERS):
        ours, theirs = f"decoder.{i}", f"transformer.h.{i}"
        yield from layer_norm(read, f"{ours}.mixer.residual.norm", f"{theirs}.ln_1")
        yield from layer_norm(read, f"{ours}.feed_forward.residual.norm", f"{theirs}.ln_2")
        weights = read(f"{theirs}.attn.c_attn.weight").chunk(3, 1)
        biases = read(f"{theirs}.attn.c_attn.bias").chunk(3)
        for j, name in enumerate(("query", "key", "value")):
            yield from affine(f"{ours}.mixer.{name}", weights[j], biases[j])
        for name, source in (
            ("mixer.out", f"{theirs}.attn.c_proj"),
            ("feed_forward.up", f"{theirs}.mlp.c_fc"),
            ("feed_forward.down", f"{theirs}.mlp.c_proj"),
        ):
            yield from affine(f"{ours}.{name}", read(f"{source}.weight"), read(f"{source}.bias"))


def bloom_layout(read: Read) -> Layout:
    yield "embedding.table", read("transformer.word_embeddings.weight"), 1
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


def interleaved(weight: Tensor) -> Tensor:
    """They rotate channels m and m + head_width / 2 together, and we 2m and 2m + 1."""
    return weight.view(-1, 2, HEAD_WIDTH // 2, WIDTH).transpose(1, 2).reshape(-1, WIDTH)


def llama_layout(read: Read) -> Layout:
    yield "embedding.table", read("model.embed_tokens.weight"), 1 / math.sqrt(WIDTH)
    yield "embedding.output_table", read("lm_head.weight"), 1
    yield "decoder.final_norm.gain", read("model.norm.weight"), 1
    for i in range(LAYERS):
        ours, theirs = f"decoder.{i}", f"model.layers.{i}"
        for name, source in (("mixer", "input"), ("feed_forward", "post_attention")):
            gain = read(f"{theirs}.{source}_layernorm.weight")
            yield f"{ours}.{name}.residual.norm.gain", gain, 1
        for name in ("query", "key", "value", "out"):
            weight = read(f"{theirs}.self_attn.{name[0]}_proj.weight")
            rotated = name in ("query", "key")
            yield f"{ours}.mixer.{name}.weight", (interleaved(weight) if rotated else weight).T, 1
        for name in ("gate", "up", "down"):
            weight = read(f"{theirs}.mlp.{name}_proj.weight")
            yield f"{ours}.feed_forward.{name}.weight", weight.T, 1


def t5_attention(read: Read, ours: str, theirs: str) -> Layout:
    """T5 does not divide its scores by the root of the head's width."""
    for name in ("query", "key", "value", "out"):
        factor = math.sqrt(HEAD_WIDTH) if name == "query" else 1
        yield f"{ours}.{name}.weight", read(f"{theirs}.{name[0]}.weight").T, factor


def t5_feed_forward(read: Read, ours: str, theirs: str, sparse: bool) -> Layout:
    if sparse:
        yield f"{ours}.router.weight", read(f"{theirs}.router.classifier.weight").T, 1
    for name, source in (("up", "wi"), ("down", "wo")):
        if sparse:
            each = [read(f"{theirs}.experts.expert_{e}.{source}.weight").T for e in range(EXPERTS)]
            yield f"{ours}.experts.{name}", torch.stack(each), 1
        else:
            yield f"{ours}.{name}.weight", read(f"{theirs}.{source}.weight").T, 1


def t5_layout(read: Read, experts: bool = False) -> Layout:
    """T5 divides its logits by the root of the width, where we multiply the inputs by it."""
    shrink = 1 / math.sqrt(WIDTH)
    yield "embedding.table", read("shared.weight"), shrink
    for side in ("encoder", "decoder"):
        bias = read(f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight")
        yield f"{side}.relative_bias", bias.T, shrink
        yield f"{side}.final_norm.gain", read(f"{side}.final_layer_norm.weight"), 1
        sublayers = ["mixer", *(["cross_attention"] if side == "decoder" else []), "feed_forward"]
        for i in range(LAYERS):
            for j, name in enumerate(sublayers):
                ours, theirs = f"{side}.{i}.{name}", f"{side}.block.{i}.layer.{j}"
                yield f"{ours}.residual.norm.gain", read(f"{theirs}.layer_norm.weight"), 1
                if name == "feed_forward":
                    inner = f"{theirs}.mlp" if experts else f"{theirs}.DenseReluDense"
                    yield from t5_feed_forward(read, ours, inner, experts and i % 2 == 1)
                else:
                    kind = "SelfAttention" if name == "mixer" else "EncDecAttention"
                    yield from t5_attention(read, ours, f"{theirs}.{kind}")


def switch_layout(read: Read) -> Layout:
    return t5_layout(read, experts=True)


def models() -> Iterator[tuple[str, Any, Callable[[Read], Layout]]]:
    common = {"vocab_size": VOCABULARY, "bos_token_id": 1, "eos_token_id": 2}
    t5 = common | {"d_model": WIDTH, "d_kv": HEAD_WIDTH, "d_ff": FFN, "num_heads": HEADS}
    t5 |= {"num_layers": LAYERS, "num_decoder_layers": LAYERS}
    yield "t5", transformers.T5ForConditionalGeneration(transformers.T5Config(**t5)), t5_layout

    config: Any = transformers.SwitchTransformersConfig(
        **t5,
        num_experts=EXPERTS,
        expert_capacity=1000,
        num_sparse_encoder_layers=1,
        num_sparse_decoder_layers=1,
    )
    yield "switch", transformers.SwitchTransformersForConditionalGeneration(config), switch_layout

    common |= {"hidden_size": WIDTH, "num_hidden_layers": LAYERS}
    config = transformers.GPT2Config(
        **common, n_head=HEADS, n_inner=FFN, n_positions=max(INPUT_LENGTHS)
    )
    yield "gpt2", transformers.GPT2LMHeadModel(config), gpt2_layout

    for name, key_heads in (("llama", HEADS), ("llama_grouped", HEADS // 2)):
        config = transformers.LlamaConfig(
            **common,
            num_attention_heads=HEADS,
            num_key_value_heads=key_heads,
            intermediate_size=FFN * 2 // 3,
        )
        yield name, transformers.LlamaForCausalLM(config), llama_layout

    bloom = transformers.BloomForCausalLM(transformers.BloomConfig(**common, n_head=BLOOM_HEADS))
    bloom.transformer.word_embeddings_layernorm = torch.nn.Identity()  # no part of ALiBi
    yield "bloom", bloom, bloom_layout


def randomize(model: Any) -> None:
    """Large enough for attention to be far from uniform, with no gain at 1 and no bias at 0."""
    with torch.no_grad():
        for name, weight in model.named_parameters():
            is_gain = weight.dim() == 1 and name.endswith("weight")
            is_table = "relative_attention_bias" in name or name == "shared.weight"
            weight.normal_(1 if is_gain else 0, 1 if is_table else 0.2)


def draw(lengths: tuple[int, int]) -> tuple[Tensor, Tensor]:
    """Tokens, and whether each is short of the padding."""
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    return torch.randint(VOCABULARY, mask.shape), mask


def watch_routers(model: Any) -> list[Tensor]:
    """The list that gets each router's balance loss, by their formula on each row's tokens."""
    losses: list[Tensor] = []

    def watch(router: Any, lengths: tuple[int, int]) -> None:
        def record(_module: Any, _inputs: Any, logits: Tensor) -> None:
            for row, length in zip(logits.view(len(lengths), -1, EXPERTS), lengths, strict=True):
                shares = row[None, :length].softmax(-1)
                loss = switch.load_balancing_loss_func(shares, shares.argmax(-1))
                losses.append(loss / len(lengths))

        router.register_forward_hook(record)

    for name, module in model.named_modules():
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
    objective = output.loss + BALANCE * sum(balance_losses)
    objective.backward()
    return tensors | {
        "targets": targets.clamp(min=-1),
        "logits": output.logits[targets != UNSCORED],
        "loss": output.loss,
        "objective": objective,
    }


def fixture(model: Any, layout: Callable[[Read], Layout]) -> dict[str, Tensor]:
    randomize(model.eval())
    tensors = run(model)
    weights = dict(model.named_parameters())
    for name, weight, factor in layout(weights.__getitem__):
        tensors[f"weight/{name}"] = weight * factor
    for name, gradient, factor in layout(lambda theirs: weights[theirs].grad):
        tensors[f"gradient/{name}"] = gradient / factor
    covered = sum(value.numel() for name, value in tensors.items() if name.startswith("weight/"))
    if covered != sum(weight.numel() for weight in weights.values()):
        raise ValueError("the layout leaves out some of the model's weights")
    return {name: value.detach().float().contiguous().clone() for name, value in tensors.items()}


def main() -> None:
    for name, model, layout in models():
        torch.manual_seed(0)
        path = Path(__file__).parent / "fixtures" / f"{name}.safetensors"
        save_file(fixture(model, layout), path, {"transformers": transformers.__version__})


if __name__ == "__main__":
    main()
