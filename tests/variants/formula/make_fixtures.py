"""Writes pytorch.safetensors: PyTorch's value and gradients for each line of cases.txt.

Usage: python make_fixtures.py, with torch and safetensors installed.
"""

import builtins
import math
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import save_file

HERE = Path(__file__).parent
SHAPES = {
    "x": (2, 3, 4),
    "y": (2, 3, 4),
    "p": (2, 3, 4),
    "w": (4, 5),
    "m": (2, 4, 3),
    "g": (4,),
    "b": (4,),
    "s": (1,),
}


def shift(x, places=1):
    return F.pad(x, (0, 0, places, -places))


def causal_conv(x, weight):
    padded = F.pad(x.mT, (len(weight) - 1, 0))
    return F.conv1d(padded, weight.T[:, None], groups=x.shape[-1]).mT


def attention(q, k, v, scale=None, window=100):
    if q.dim() == 3:
        return attention(*(t.unflatten(2, (-1, 2)) for t in (q, k, v))).flatten(2)
    behind = torch.arange(q.shape[1])[:, None] - torch.arange(q.shape[1])
    q, k, v = (t.transpose(1, 2) for t in (q, k, v))
    visible = (behind >= 0) & (behind < window)
    read = F.scaled_dot_product_attention(q, k, v, visible, scale=scale, enable_gqa=True)
    return read.transpose(1, 2)


def names():
    """PyTorch's functions without a prefix, and what a mixer has besides."""
    known = {name: getattr(module, name) for module in (torch, F) for name in dir(module)}
    known |= {name: getattr(builtins, name) for name in ("float", "max", "min")}
    known |= {"torch": torch, "F": F, "math": math, "batch": 2, "length": 3}
    known |= {
        "heads": 2,
        "head_width": 2,
        "mask": torch.ones(2, 3, 1),
        "positions": torch.arange(3),
    }
    known |= {"shift": shift, "causal_conv": causal_conv, "attention": attention}
    known |= {"norm": lambda x: F.layer_norm(x, (4,), eps=1e-6), "activation": F.relu}
    return known | {"dropout": lambda x: x}


def main():
    torch.manual_seed(0)
    inputs = {name: torch.randn(shape) for name, shape in SHAPES.items()}
    inputs["p"] = inputs["p"].abs() + 0.5
    tensors = dict(inputs)
    for line in (HERE / "cases.txt").read_text().splitlines():
        if not line or line.startswith("#"):
            continue
        leaves = {name: value.clone().requires_grad_() for name, value in inputs.items()}
        scope = names() | leaves
        *statements, result = line.removeprefix("mixer: ").split("; ")
        # A formula's `h += g` makes a new tensor, so PyTorch must keep the old one too.
        with torch.autograd.graph.allow_mutation_on_saved_tensors():
            exec("\n".join(statements), scope)
            value = eval(result, scope).float()
            weights = torch.sin(1 + 1.7 * torch.arange(value.numel(), dtype=torch.float64)).float()
            if value.requires_grad:
                (value.flatten() * weights).sum().backward()
        tensors[f"{line}|value"] = value.detach().contiguous().clone()
        for name, leaf in leaves.items():
            if leaf.grad is not None:
                tensors[f"{line}|{name}"] = leaf.grad.contiguous()
    save_file(tensors, HERE / "pytorch.safetensors", {"torch": str(torch.__version__)})


if __name__ == "__main__":
    main()
