#!/usr/bin/env python3
"""Times one training step of `nanogpt`, or of a modern block, in PyTorch, for versus_torch.py.

It answers each line on standard input, a number of seconds, with a JSON line: the median step in
that time. PyTorch gets its fast paths: one QKV product, its fused attention and fused AdamW.
"""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

Weights = dict[str, Tensor]
Loss = Callable[[Tensor, Tensor], Tensor]


def initialised(shapes: dict[str, list[int]]) -> Weights:
    return {
        name: (torch.randn(shape) * 0.02 if len(shape) > 1 else torch.ones(shape)).requires_grad_()
        for name, shape in shapes.items()
    }


def make_weights(size: argparse.Namespace) -> Weights:
    width = size.width
    shapes = {"tokens": [size.vocabulary, width], "places": [size.length, width], "norm": [width]}
    for layer in range(size.layers):
        shapes |= {
            f"{layer}.mixer_norm": [width],
            f"{layer}.qkv": [3 * width, width],
            f"{layer}.out": [width, width],
            f"{layer}.ffn_norm": [width],
            f"{layer}.up": [4 * width, width],
            f"{layer}.down": [width, 4 * width],
        }
    return initialised(shapes)


def nanogpt(size: argparse.Namespace) -> tuple[Weights, Loss]:
    weights = make_weights(size)

    def norm(x: Tensor, name: str) -> Tensor:
        return functional.layer_norm(x, [size.width], weights[name])

    def project(x: Tensor, name: str) -> Tensor:
        return functional.linear(x, weights[name])

    def loss(tokens: Tensor, targets: Tensor) -> Tensor:
        x = functional.embedding(tokens, weights["tokens"]) + weights["places"]
        for layer in range(size.layers):
            qkv = project(norm(x, f"{layer}.mixer_norm"), f"{layer}.qkv")
            q, k, v = (
                part.view(size.batch, size.length, size.heads, -1).transpose(1, 2)
                for part in qkv.split(size.width, dim=2)
            )
            heads = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
            x = x + project(heads.transpose(1, 2).reshape(x.shape), f"{layer}.out")
            hidden = functional.gelu(project(norm(x, f"{layer}.ffn_norm"), f"{layer}.up"))
            x = x + project(hidden, f"{layer}.down")
        logits = project(norm(x, "norm"), "tokens")
        return functional.cross_entropy(logits.view(-1, size.vocabulary), targets.view(-1))

    return weights, loss


def modern(size: argparse.Namespace) -> tuple[Weights, Loss]:
    """llama+qk_norm+canon."""
    width, head, hidden = size.width, size.width // size.heads, round(size.width * 8 / 3)
    shapes = {"tokens": [size.vocabulary, width], "head": [size.vocabulary, width], "norm": [width]}
    for layer in range(size.layers):
        own = {"q_norm": [head], "k_norm": [head], "out": [width, width], "down": [width, hidden]}
        for part, inner in (("mixer", 3 * width), ("ffn", 2 * hidden)):
            own |= {f"{part}_norm": [width], f"{part}_in": [inner, width]}
            own |= {f"{part}_before": [4, 1, width], f"{part}_inside": [4, 1, inner]}
        shapes |= {f"{layer}.{name}": shape for name, shape in own.items()}
    weights = initialised(shapes)
    angles = torch.arange(size.length)[:, None] * 1e4 ** (-torch.arange(0, head, 2) / head)
    cos, sin = angles.cos(), angles.sin()

    def norm(x: Tensor, name: str) -> Tensor:
        return functional.rms_norm(x.float(), x.shape[-1:], weights[name])

    def canon(x: Tensor, name: str) -> Tensor:
        padded = functional.pad(x, (0, 0, 3, 0))
        return sum((padded[:, r : r + size.length] * weights[name][r] for r in range(4)), x)

    def enter(x: Tensor, part: str) -> Tensor:
        x = canon(norm(x, f"{part}_norm"), f"{part}_before")
        return canon(functional.linear(x, weights[f"{part}_in"]), f"{part}_inside")

    def rotate(x: Tensor) -> Tensor:
        a, b = x.chunk(2, -1)
        return torch.cat([a * cos - b * sin, a * sin + b * cos], -1)

    def loss(tokens: Tensor, targets: Tensor) -> Tensor:
        x = functional.embedding(tokens, weights["tokens"])
        for i in range(size.layers):
            q, k, v = enter(x, f"{i}.mixer").unflatten(-1, (3, -1, head)).permute(2, 0, 3, 1, 4)
            q, k = rotate(norm(q, f"{i}.q_norm")), rotate(norm(k, f"{i}.k_norm"))
            heads = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
            x = x + functional.linear(heads.transpose(1, 2).reshape(x.shape), weights[f"{i}.out"])
            gate, up = enter(x, f"{i}.ffn").chunk(2, -1)
            x = x + functional.linear(functional.silu(gate) * up, weights[f"{i}.down"])
        logits = functional.linear(norm(x, "norm"), weights["head"])
        return functional.cross_entropy(logits.view(-1, size.vocabulary), targets.view(-1))

    return weights, loss


def make_step(size: argparse.Namespace) -> Callable[[], None]:
    weights, loss = modern(size) if size.modern else nanogpt(size)
    forward = torch.compile(loss, dynamic=False) if size.compile else loss
    hidden = [name for name in weights if size.modern and "." in name and weights[name].ndim == 2]
    others = [weight for name, weight in weights.items() if name not in hidden]
    optimizers = [torch.optim.AdamW(others, lr=1e-6, weight_decay=0.1, fused=True)]
    if hidden:
        optimizers.append(torch.optim.Muon([weights[name] for name in hidden], lr=1e-6))
    tokens, targets = torch.randint(size.vocabulary, (2, size.batch, size.length))

    def step() -> None:
        with torch.autocast("cpu", torch.bfloat16, enabled=size.bf16):
            objective = forward(tokens, targets)
        objective.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0, foreach=True)
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()

    return step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ["layers", "width", "heads", "length", "batch", "vocabulary", "threads"]:
        parser.add_argument(name, type=int)
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--modern", action="store_true")
    parser.add_argument("--bf16", action="store_true")
    size = parser.parse_args()
    torch.set_num_threads(size.threads)
    torch.set_flush_denormal(True)
    step = make_step(size)
    for _ in range(3):
        step()
    for line in sys.stdin:
        times: list[float] = []
        while len(times) < 3 or sum(times) < float(line):
            start = time.perf_counter()
            step()
            times.append(time.perf_counter() - start)
        print(json.dumps(1e3 * statistics.median(times)), flush=True)


if __name__ == "__main__":
    main()
