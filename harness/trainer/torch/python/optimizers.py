"""The built-in optimizers, as harness/training and variants/optimizer define them.

All that one remembers is in float32 tensors that start at zero, so that a checkpoint is their
numbers and nothing else.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn

Group = dict[str, Any]


class Optimizer:
    """A rule for the tensors of one parameter group."""

    def __init__(self, group: Group, shared: "Optimizers") -> None:
        self.parameters: list[nn.Parameter] = group["params"]
        self.beta1, self.beta2 = group["betas"]
        self.epsilon, self.weight_decay = group["eps"], group["weight_decay"]
        self.rate_factor = group["rate_factor"]
        self.shared = shared
        self.memory = [self.start(parameter) for parameter in self.parameters]

    def zeros(self, like: Tensor, *shape: int) -> Tensor:
        self.shared.state.append(like.new_zeros(shape or like.shape))
        return self.shared.state[-1]

    def start(self, parameter: Tensor) -> Any:
        """What it remembers of one tensor."""
        raise NotImplementedError

    def update(self, step: int, rate: float) -> None:
        for parameter, memory in zip(self.parameters, self.memory, strict=True):
            self.update_one(step, rate, parameter, memory)

    def update_one(self, step: int, rate: float, parameter: Tensor, memory: Any) -> None:
        raise NotImplementedError

    def before_gradient(self, step: int) -> None:
        pass

    def decaying(self, values: Tensor, direction: Tensor) -> Tensor:
        """Cautious decay spares a weight that the step moves away from zero."""
        return values * (values * direction >= 0) if self.shared.cautious else values

    def descend(self, values: Tensor, direction: Tensor, rate: float, size: Any) -> None:
        values -= rate * self.weight_decay * self.decaying(values, direction) + size * direction


class AdamW(Optimizer):
    def __init__(self, group: Group, shared: "Optimizers") -> None:
        super().__init__(group, shared)
        decay = 0 if shared.cautious else self.weight_decay
        self.fused = torch.optim.AdamW(
            self.parameters, betas=group["betas"], eps=self.epsilon, weight_decay=decay, fused=True
        )
        self.fused.state.update(zip(self.parameters, self.memory, strict=True))

    def start(self, parameter: Tensor) -> dict[str, Tensor]:
        moments = {"exp_avg": self.zeros(parameter), "exp_avg_sq": self.zeros(parameter)}
        return {"step": self.zeros(parameter, 1)[0], **moments}

    def update(self, step: int, rate: float) -> None:
        if self.shared.cautious:
            super().update(step, rate)
        self.fused.param_groups[0]["lr"] = rate
        self.fused.step()

    def update_one(self, step: int, rate: float, parameter: Tensor, memory: Any) -> None:
        next_mean = torch.lerp(parameter.grad, memory["exp_avg"], self.beta1)
        self.descend(parameter, next_mean, rate, 0)


def root_mean_square(x: Tensor) -> Tensor:
    return x.norm() / math.sqrt(x.numel())


class Adafactor(Optimizer):
    def start(self, parameter: Tensor) -> list[Tensor]:
        if parameter.dim() < 2 or min(parameter.shape[-2:]) < 128:
            return [self.zeros(parameter)]
        *leading, rows, columns = parameter.shape
        return [self.zeros(parameter, *leading, *side) for side in ((rows, 1), (1, columns))]

    def update_one(self, step: int, rate: float, parameter: Tensor, memory: Any) -> None:
        fresh = (step + 1) ** -0.8
        squares = parameter.grad.square()
        if len(memory) == 1:
            change = parameter.grad * memory[0].lerp_(squares + 1e-30, fresh).rsqrt()
        else:
            by_row = memory[0].lerp_(squares.mean(-1, keepdim=True) + 1e-30, fresh)
            by_column = memory[1].lerp_(squares.mean(-2, keepdim=True) + 1e-30, fresh)
            change = parameter.grad * (by_row.mean(-2, keepdim=True) / by_row).sqrt()
            change *= by_column.rsqrt()
        scale = root_mean_square(parameter).clamp(min=1e-3) / root_mean_square(change).clamp(min=1)
        self.descend(parameter, change, rate, rate * scale)


class Lion(Optimizer):
    def start(self, parameter: Tensor) -> Tensor:
        return self.zeros(parameter)

    def update_one(self, step: int, rate: float, parameter: Tensor, memory: Any) -> None:
        direction = (self.beta1 * memory + (1 - self.beta1) * parameter.grad).sign()
        memory.mul_(self.beta2).add_(parameter.grad, alpha=1 - self.beta2)
        self.descend(parameter, direction, rate, rate)


def orthogonalized(x: Tensor, iterations: int) -> Tensor:
    if x.shape[-2] > x.shape[-1]:
        return orthogonalized(x.mT, iterations).mT
    x = x / torch.linalg.matrix_norm(x, keepdim=True).clamp(min=1e-7)
    for _ in range(iterations):
        gram = x @ x.mT
        x = 3.4445 * x + (-4.7750 * gram + 2.0315 * gram @ gram) @ x
    return x


class Muon(Lion):
    def update_one(self, step: int, rate: float, parameter: Tensor, memory: Any) -> None:
        options = self.shared.options
        memory.lerp_(parameter.grad, 1 - options["momentum"])
        ahead = torch.lerp(parameter.grad, memory, options["momentum"])
        inputs, outputs = parameter.shape[-2:]
        if parameter in self.shared.transposed:
            inputs, outputs = outputs, inputs
        if options["scale"] == "adamw":
            scale = 0.2 * math.sqrt(max(inputs, outputs))
        else:
            scale = math.sqrt(max(1, outputs / inputs))
        rate *= options["rate_factor"]
        with torch.autocast(ahead.device.type, torch.bfloat16, enabled=self.shared.bf16):
            direction = orthogonalized(ahead, options["iterations"])
        self.descend(parameter, direction, rate, rate * scale)


class ScheduleFree(Optimizer):
    """Between steps the parameters are the average x, and for the gradient they are y."""

    def __init__(self, group: Group, shared: "Optimizers") -> None:
        super().__init__(group, shared)
        self.squared_rates = self.zeros(torch.empty(2)).view(torch.float64)
        self.share = 0.0

    def start(self, parameter: Tensor) -> list[Tensor]:
        return [self.zeros(parameter) for _ in "xzv"]

    def before_gradient(self, step: int) -> None:
        for parameter, (x, z, _) in zip(self.parameters, self.memory, strict=True):
            x.copy_(parameter)
            if step == 0:
                z.copy_(parameter)
            parameter.lerp_(z, 1 - self.beta1)

    def update(self, step: int, rate: float) -> None:
        total = self.squared_rates.add_(rate * rate).item()
        self.share = rate * rate / total if total > 0 else 0
        super().update(step, rate)

    def update_one(self, step: int, rate: float, parameter: Tensor, memory: Any) -> None:
        x, z, v = memory
        v.lerp_(parameter.grad.square(), 1 - self.beta2)
        direction = parameter.grad / ((v / (1 - self.beta2 ** (step + 1))).sqrt() + self.epsilon)
        z -= rate * (direction + self.weight_decay * self.decaying(parameter, direction))
        parameter.copy_(torch.lerp(x, z, self.share))


class Side:
    """One side of SOAP's matrices. The rows of its basis are eigenvectors of its covariance."""

    def __init__(self, axis: int, covariance: Tensor, basis: Tensor) -> None:
        self.axis, self.covariance, self.basis = axis, covariance, basis

    def rotated(self, x: Tensor, back: bool = False) -> Tensor:
        basis = self.basis.mT if back else self.basis
        return basis @ x if self.axis == -2 else x @ basis.mT

    def observe(self, gradient: Tensor, beta: float, first: bool) -> None:
        lying = gradient if self.axis == -2 else gradient.mT
        self.covariance.lerp_(lying @ lying.mT, 1 - beta)
        if first:  # a gradient that is not finite ends the run, but must not raise
            finite = self.covariance.nan_to_num(0, 0, 0).double()
            values, vectors = (part.flip(-1) for part in torch.linalg.eigh(finite))
            # QR completes the null space's basis repeatably, as in eigenbasis.cc.
            kept = vectors * (values > 1e-5 * values[..., :1])[..., None, :]
            self.basis.copy_(torch.linalg.qr(kept).Q.mT)

    def refresh(self, second_moment: Tensor) -> None:
        powered = (self.basis @ self.covariance).nan_to_num(0, 0, 0)
        order = (self.basis * powered).sum(-1).argsort(dim=-1, descending=True, stable=True)
        powered = powered.take_along_dim(order[..., None], -2)
        largest = powered.abs().amax((-2, -1), keepdim=True)
        self.basis.copy_(torch.linalg.qr((powered / torch.where(largest > 0, largest, 1)).mT).Q.mT)
        places = order[..., None] if self.axis == -2 else order[..., None, :]
        second_moment.copy_(second_moment.take_along_dim(places, self.axis))


class Soap(Optimizer):
    def start(self, parameter: Tensor) -> tuple[Tensor, Tensor, list[Side]]:
        sides = []
        for axis in (-2, -1):
            if (size := parameter.shape[axis]) <= self.shared.options["max_side"]:
                shape = (*parameter.shape[:-2], size, size)
                sides.append(
                    Side(axis, self.zeros(parameter, *shape), self.zeros(parameter, *shape))
                )
        return self.zeros(parameter), self.zeros(parameter), sides

    def update_one(self, step: int, rate: float, parameter: Tensor, memory: Any) -> None:
        mean, square, sides = memory
        x = parameter.grad
        for side in sides:
            side.observe(x, self.beta2, first=step == 0)
        if step == 0:
            return
        for side in sides:
            x = side.rotated(x)
        mean.lerp_(x, 1 - self.beta1)
        square.lerp_(x.square(), 1 - self.beta2)
        x = (
            mean
            / (1 - self.beta1**step)
            / ((square / (1 - self.beta2**step)).sqrt() + self.epsilon)
        )
        for side in sides:
            x = side.rotated(x, back=True)
        self.descend(parameter, x, rate, rate)
        for side in sides if step % self.shared.options["refresh"] == 0 else ():
            plain = side.rotated(mean, back=True)
            side.refresh(square)
            mean.copy_(side.rotated(plain))


KINDS: dict[str, type[Optimizer]] = {
    "adafactor": Adafactor,
    "adamw": AdamW,
    "lion": Lion,
    "muon": Muon,
    "schedule_free": ScheduleFree,
    "soap": Soap,
}


class Optimizers:
    """One for each of a written model's parameter groups."""

    def __init__(
        self,
        groups: list[Group],
        transposed: set[Tensor],
        options: Group,
        cautious: bool,
        bf16: bool,
    ) -> None:
        self.transposed = transposed  # the matrices that are [out, in]
        self.options, self.cautious, self.bf16 = options, cautious, bf16
        self.state: list[Tensor] = []
        self._all = [KINDS[group["optimizer"]](group, self) for group in groups]

    def before_gradient(self, step: int) -> None:
        with torch.no_grad():
            for optimizer in self._all:
                optimizer.before_gradient(step)

    def update(self, step: int, rate: float) -> None:
        with torch.no_grad():
            for optimizer in self._all:
                optimizer.update(step, rate * optimizer.rate_factor)
