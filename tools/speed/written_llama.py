#!/usr/bin/env python3
"""Times a training step of the `llama` that ablate writes for PyTorch, and of one written by hand.

They take turns on one thread, and the table has the median CPU time in ms. Run it with a Python
that has PyTorch.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from versus_torch import SHAPES

TURNS = 7
SECONDS_EACH_TURN = 0.5

Loss = Callable[[Tensor, Tensor], Tensor]


class Size(NamedTuple):
    layers: int
    width: int
    heads: int
    length: int
    batch: int
    vocabulary: int


def by_hand(size: Size) -> tuple[list[Tensor], Loss]:
    """With one product for Q, K and V, one for both gates, and rope in complex numbers."""
    width, head_width = size.width, size.width // size.heads
    hidden = round(8 * width / 3)
    shapes = [[width], [3 * width, width], [width, width]]
    shapes += [[width], [2 * hidden, width], [width, hidden]]

    def weight(shape: list[int]) -> Tensor:
        matrix = len(shape) > 1
        return nn.Parameter(torch.randn(shape) * shape[-1] ** -0.5 if matrix else torch.ones(shape))

    layers = [[weight(shape) for shape in shapes] for _ in range(size.layers)]
    table, output = (weight([size.vocabulary, width]) for _ in range(2))
    gain = weight([width])
    speeds = 1e4 ** -(torch.arange(0, head_width, 2) / head_width)
    angles = torch.arange(size.length)[:, None, None] * speeds
    turns = torch.polar(torch.ones_like(angles), angles)

    def rotate(x: Tensor) -> Tensor:
        return torch.view_as_real(torch.view_as_complex(x.unflatten(-1, (-1, 2))) * turns).flatten(
            3
        )

    def loss(tokens: Tensor, targets: Tensor) -> Tensor:
        x = functional.embedding(tokens, table)
        for mixer_gain, qkv, out, ffn_gain, gates, down in layers:
            mixed = functional.linear(functional.rms_norm(x, [width], mixer_gain, 1e-6), qkv)
            q, k, v = mixed.view(size.batch, size.length, 3, size.heads, -1).unbind(2)
            q, k, v = (part.transpose(1, 2) for part in (rotate(q), rotate(k), v))
            heads = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
            x = x + functional.linear(heads.transpose(1, 2).flatten(2), out)
            both = functional.linear(functional.rms_norm(x, [width], ffn_gain, 1e-6), gates)
            gate, up = both.chunk(2, -1)
            x = x + functional.linear(functional.silu(gate) * up, down)
        logits = functional.linear(functional.rms_norm(x, [width], gain, 1e-6), output)
        return functional.cross_entropy(logits.flatten(0, 1), targets.flatten())

    return [table, output, gain, *(one for layer in layers for one in layer)], loss


def written(program: str, size: Size) -> tuple[list[Tensor], Loss]:
    model = {"layers": size.layers, "width": size.width, "heads": size.heads}
    task = {"kind": "recall", "vocabulary": size.vocabulary, "length": size.length, "pairs": 4}
    with tempfile.TemporaryDirectory() as folder:
        suite = Path(folder) / "suite.yaml"
        suite.write_text(json.dumps({"model": model, "tasks": [task]}))
        command = [program, "describe", "llama", "--suite", str(suite), "--format", "torch"]
        source = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    names: dict[str, Any] = {}
    exec(source, names)
    module = names["Model"]()

    def loss(tokens: Tensor, targets: Tensor) -> Tensor:
        _, objective, auxiliary = module.loss(tokens, targets)
        return torch.add(objective, auxiliary)

    return list(module.parameters()), loss


def make_step(weights: list[Tensor], loss: Loss, size: Size) -> Callable[[], None]:
    optimizer = torch.optim.AdamW(weights, lr=1e-6, weight_decay=0.1, fused=True)
    tokens, targets = torch.randint(size.vocabulary, (2, size.batch, size.length))

    def step() -> None:
        loss(tokens, targets).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
        optimizer.step()
        optimizer.zero_grad()

    return step


def milliseconds(step: Callable[[], None]) -> float:
    times: list[float] = []
    while sum(times) < SECONDS_EACH_TURN:
        start = time.process_time()
        step()
        times.append(time.process_time() - start)
    return 1e3 * statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="bazel-bin/ablate")
    program = parser.parse_args().program
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    print("| Shape | Parameters | Written | By hand | Ratio |\n|---|--:|--:|--:|--:|")
    for name, numbers in SHAPES.items():
        size = Size(*numbers)
        models = [written(program, size), by_hand(size)]
        counts = {sum(weight.numel() for weight in weights) for weights, _ in models}
        if len(counts) != 1:
            raise ValueError(f"the two models differ in their parameters: {counts}")
        steps = [make_step(weights, loss, size) for weights, loss in models]
        turns = [[milliseconds(step) for step in steps] for _ in range(TURNS + 1)][1:]
        ours, theirs = (statistics.median(times) for times in zip(*turns, strict=True))
        print(f"| {name} | {counts.pop()} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
