"""Writes optimizers.safetensors: some tensors after twelve steps of each optimizer, in float64.

    python tests/harness/training/make_fixtures.py    # with torch 2.9 or later, and safetensors

AdamW and Muon are PyTorch's own. The others are their papers' algorithms, written out.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from unittest import mock

import torch
from safetensors.torch import save_file
from torch import Tensor

STEPS, DECAY, EPSILON = 12, 0.1, 1e-8
RATES = [0.01 * min(1, (step + 1) / 3) for step in range(STEPS)]

# Matrices are [in, out]. Sides differ by one or by far: SOAP's first basis is arbitrary within a
# null space of more dimensions, so the test gives it a max_side that leaves the long sides alone.
SHAPES = {
    "hidden.wide": (6, 19),
    "hidden.tall": (21, 5),
    "hidden.near_square": (8, 7),
    "hidden.stacked": (2, 5, 6),
    "embedding": (17, 6),
    "other": (4, 6),
    "gain": (7,),
}
MAX_SIDE = 8

Steps = Iterator[tuple[float, Tensor]]  # each rate and gradient
Rule = Callable[[Tensor, Steps, float], Tensor]  # from first weights and a decay to last weights


def with_torch(make: Callable[..., torch.optim.Optimizer], w: Tensor, steps: Steps) -> Tensor:
    w = w.clone()
    optimizer = make([w])
    for rate, gradient in steps:
        optimizer.param_groups[0]["lr"] = rate
        w.grad = gradient.clone()
        optimizer.step()
    return w


def adamw(
    w: Tensor, steps: Steps, decay: float, betas: tuple[float, float] = (0.9, 0.98)
) -> Tensor:
    return with_torch(partial(torch.optim.AdamW, betas=betas, weight_decay=decay), w, steps)


def muon(w: Tensor, steps: Steps, decay: float, scale: str, factor: float = 1) -> Tensor:
    make = partial(torch.optim.Muon, weight_decay=decay, adjust_lr_fn=scale)
    with mock.patch.object(Tensor, "bfloat16", Tensor.clone):  # to keep its iteration in float64
        return with_torch(make, w.T, ((rate * factor, g.T) for rate, g in steps)).T


def cautious_adamw(w: Tensor, steps: Steps, decay: float) -> Tensor:
    m = v = torch.zeros_like(w)
    for t, (rate, g) in enumerate(steps, 1):
        m, v = 0.9 * m + 0.1 * g, 0.98 * v + 0.02 * g**2
        u = m / (1 - 0.9**t) / ((v / (1 - 0.98**t)).sqrt() + EPSILON)
        w = w - rate * (u + decay * (u * w >= 0) * w)
    return w


def lion(w: Tensor, steps: Steps, decay: float, cautious: bool = False) -> Tensor:
    m = torch.zeros_like(w)
    for rate, g in steps:
        u = (0.9 * m + 0.1 * g).sign()
        w = w - rate * (u + decay * (torch.where(u * w >= 0, w, 0) if cautious else w))
        m = 0.99 * m + 0.01 * g
    return w


def schedule_free(w: Tensor, steps: Steps, decay: float) -> Tensor:
    x, z, v, total = w, w, torch.zeros_like(w), 0.0
    for t, (rate, g) in enumerate(steps, 1):
        y = 0.1 * z + 0.9 * x
        v = 0.999 * v + 0.001 * g**2
        z = z - rate * g / ((v / (1 - 0.999**t)).sqrt() + EPSILON) - rate * decay * y
        total += rate**2
        x = (1 - rate**2 / total) * x + rate**2 / total * z
    return x


def soap(w: Tensor, steps: Steps, decay: float, refresh: int) -> Tensor:
    """As in the paper, the first moment stays in the weights' own basis."""
    beta = 0.95
    m = v = torch.zeros_like(w)
    covariances = [torch.zeros(side, side) for side in w.shape]
    bases = [torch.eye(side) for side in w.shape]
    for t, (rate, g) in enumerate(steps):
        if t > 0:
            left, right = bases
            m = beta * m + (1 - beta) * g
            v = beta * v + (1 - beta) * (left.T @ g @ right) ** 2
            n = left.T @ m @ right / (1 - beta**t) / ((v / (1 - beta**t)).sqrt() + EPSILON)
            w = w - rate * (left @ n @ right.T + decay * w)
        for axis, outer in enumerate((g @ g.T, g.T @ g)):
            if w.shape[axis] > MAX_SIDE:
                continue
            covariance = covariances[axis] = beta * covariances[axis] + (1 - beta) * outer
            if t == 0:
                bases[axis] = torch.linalg.eigh(covariance).eigenvectors.flip(1)
            elif t % refresh == 0:
                order = (bases[axis].T @ covariance @ bases[axis]).diag().argsort(descending=True)
                v = v.index_select(axis, order)
                bases[axis] = torch.linalg.qr(covariance @ bases[axis][:, order]).Q
    return w


def rules(tensor: str) -> dict[str, Rule]:
    hidden = tensor.startswith("hidden")
    matrix = hidden or tensor == "embedding"
    soaps_adamw = partial(adamw, betas=(0.95, 0.95))
    return {
        "adamw": adamw,
        "cautious_adamw": cautious_adamw,
        "muon": partial(muon, scale="match_rms_adamw") if hidden else adamw,
        "original_muon": partial(muon, scale="original", factor=4) if hidden else adamw,
        "soap": partial(soap, refresh=10) if matrix else soaps_adamw,
        "frequent_soap": partial(soap, refresh=3) if matrix else soaps_adamw,
        "lion": lion,
        "cautious_lion": partial(lion, cautious=True),
        "schedule_free": schedule_free,
    }


def main() -> None:
    torch.set_default_dtype(torch.float64)
    torch.manual_seed(0)
    tensors = {"rates": torch.tensor(RATES)}
    for name, shape in SHAPES.items():
        first = tensors[f"first/{name}"] = torch.randn(shape).float().double() / 2
        spread = 1 + torch.arange(math.prod(shape)).view(shape) % 7
        gradients = tensors[f"gradients/{name}"] = (torch.randn(STEPS, *shape) * spread).float()
        each = shape[-2:]
        for optimizer, rule in rules(name).items():
            lasts = [
                rule(w, zip(RATES, g.double(), strict=True), DECAY if name != "gain" else 0)
                for w, g in zip(
                    first.view(-1, *each),
                    gradients.view(STEPS, -1, *each).transpose(0, 1),
                    strict=True,
                )
            ]
            tensors[f"{optimizer}/{name}"] = torch.stack(lasts).view(shape)
    as_floats = {name: tensor.float().contiguous() for name, tensor in tensors.items()}
    save_file(as_floats, Path(__file__).parent / "optimizers.safetensors")


if __name__ == "__main__":
    main()
