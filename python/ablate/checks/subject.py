# mypy: allow-subclassing-any
"""A module under test: it runs repeatably, on weights with noise added, and keeps no trace."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from ablate.checks.findings import Mode
from ablate.checks.isolation import scratch_state, seeded, swapped
from ablate.checks.outputs import main_output

Forward = Callable[[Any, Tensor], object]
MaskedForward = Callable[[Any, Tensor, Tensor], object]

NOISE = 0.2


def plain_forward(module: nn.Module, inputs: Tensor) -> object:
    return module(inputs)


class Subject:
    def __init__(self, module: nn.Module, inputs: Tensor, noise: float) -> None:
        if not isinstance(inputs, Tensor) or inputs.dim() < 2 or inputs.numel() == 0:
            raise ValueError("inputs must be a tensor shaped [batch, length, ...]")
        if any(nn.parameter.is_lazy(p) for p in module.parameters()):
            raise ValueError("the module has lazy parameters; run it once before the check")
        self.module = module
        self.inputs = inputs.detach().clone()
        self._devices = {inputs.device, *(p.device for p in module.parameters())}
        self._random = torch.Generator().manual_seed(0)
        self._values = self.inputs.flatten(0, 1).cpu().unique(dim=0)
        if len(self._values) < 2:
            raise ValueError("inputs must vary, as other inputs are drawn from their values")
        self._weights = [(p, self._perturbed(p, noise)) for p in module.parameters()]

    def _perturbed(self, parameter: Tensor, noise: float) -> Tensor:
        """A branch that starts at zero would otherwise pass for nothing."""
        weights = parameter.detach().clone()
        if not (parameter.requires_grad and weights.is_floating_point() and weights.numel()):
            return weights
        scale = float(weights.float().nan_to_num(0, 0, 0).abs().median())
        if scale < 1e-3:
            scale = 1 / math.sqrt(weights[0].numel()) if weights.dim() > 1 else 1
        draw = torch.randn(weights.shape, generator=self._random, device="cpu")
        return weights + (noise * scale * draw).to(weights)

    def redrawn(self, inputs: Tensor) -> Tensor:
        """Another of the example's tokens or feature vectors at every position."""
        count = len(self._values)
        choice = torch.randint(count, inputs.shape[:2], generator=self._random, device="cpu")
        same = (self._values[choice] == inputs.cpu()).reshape(*choice.shape, -1).all(2)
        return self._values[(choice + same) % count].to(inputs.device)

    @contextmanager
    def running(self, mode: Mode, seed: int = 0) -> Iterator[None]:
        with scratch_state(self.module), swapped(self._weights), seeded(seed, self._devices):
            if mode == "evaluation":
                self.module.eval()
            elif not self.module.training:  # else frozen parts may be in evaluation on purpose
                self.module.train()
            yield

    def observe(self, forward: Forward, inputs: Tensor, mode: Mode) -> Tensor:
        dropout = _AlignedDropout(*inputs.shape[:2]) if mode == "training" else nullcontext()
        with self.running(mode), torch.no_grad(), dropout:
            return main_output(forward(self.module, inputs.clone()), len(inputs)).detach().clone()


class _AlignedDropout(TorchFunctionMode):
    """Skips dropout on tensors that are not laid out by row and position.

    One seed gives a token the same mask only while it keeps its place. Among the tokens gathered
    for an expert it does not, and the changed mask would look like a leak.
    """

    def __init__(self, batch: int, length: int) -> None:
        super().__init__()
        self._batch, self._length = batch, length

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is functional.dropout:
            shape = args[0].shape
            if self._length not in shape[1:-1] or shape[0] % self._batch:
                return args[0]
        return func(*args, **(kwargs or {}))
