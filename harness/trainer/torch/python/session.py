"""One written model on its device, with its optimizers. The public methods are the requests."""

import contextlib
import itertools
import linecache
import math
import sys
import types
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
import torch.distributed as dist
import torch.nn.functional as F
from batches import Batch, read_batch
from channel import Message
from optimizers import Optimizers
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

Arrays = dict[str, Tensor]
Reply = tuple[Message, list[Tensor]]

_numbers = itertools.count()


@dataclass(frozen=True)
class Settings:
    source: str
    layout: list[Message]  # where the program keeps each tensor
    buffer_size: int
    outputs: int
    pooled: bool
    device: str
    compile: bool
    bf16: bool
    parts: int
    batch: int
    clip: float
    cautious_decay: bool
    optimizer_options: Message


def load_module(source: str) -> types.ModuleType:
    module = types.ModuleType(f"ablate_model_{next(_numbers)}")
    file = f"<model {module.__name__}>"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    sys.modules[module.__name__] = module
    exec(compile(source, file, "exec"), module.__dict__)
    return module


class Objective(nn.Module):  # type: ignore[misc]
    """The model's loss as a forward pass, which is what DistributedDataParallel watches."""

    def __init__(self, model: nn.Module, compiled: bool) -> None:
        super().__init__()
        self.model = model
        self.loss = torch.compile(model.loss) if compiled else model.loss

    def forward(self, batch: Batch, progress: Tensor) -> Any:
        return self.loss(**batch.inputs, targets=batch.targets, progress=progress)


class SteadyNoise(TorchFunctionMode):  # type: ignore[misc]
    """As the engine's steady noise: each draw is 1/2, and dropout scales but drops nothing."""

    def __torch_function__(
        self, function: Callable[..., Any], _: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = dict(kwargs or {})
        if function is torch.rand:
            return torch.full_like(function(*args, **kwargs), 0.5)
        if function is F.dropout:
            return args[0] / (1 - kwargs["p"]) if kwargs["training"] else args[0]
        if function is F.scaled_dot_product_attention:
            rate = kwargs.pop("dropout_p")
            return function(*args, **kwargs) / (1 - rate)
        return function(*args, **kwargs)


class Session:
    def __init__(self, settings: Settings, device: torch.device) -> None:
        self.settings, self._device = settings, device
        self._rank, self._processes = 0, 1
        self._module = load_module(settings.source)
        self._model = self._module.Model().to(device)
        self._tensors = self._model.state_dict(keep_vars=True)
        self._parameters = list(self._model.parameters())
        transposed = {self._tensors[one["name"]] for one in settings.layout if one["transposed"]}
        groups = self._model.parameter_groups()
        self._optimizers = Optimizers(
            groups, transposed, settings.optimizer_options, settings.cautious_decay, settings.bf16
        )
        self._objective = Objective(self._model, settings.compile)
        if dist.is_initialized():
            self._rank, self._processes = dist.get_rank(), dist.get_world_size()
            self._objective = nn.parallel.DistributedDataParallel(
                self._objective, broadcast_buffers=False, find_unused_parameters=True
            )

    def close(self) -> None:
        del sys.modules[self._module.__name__]
        if self.settings.compile:
            torch.compiler.reset()

    def reset(self, frozen: Tensor | None) -> Message:
        self._model.zero_grad()
        for tensor in self._optimizers.state:
            tensor.zero_()
        if frozen is not None:
            with torch.no_grad():
                for own, stored in self._places(frozen, frozen=True):
                    own.copy_(stored)
        if self._device.type == "cuda":
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats()
        return {"state_size": sum(tensor.numel() for tensor in self._optimizers.state)}

    def _places(self, numbers: Tensor, frozen: bool = False) -> Iterator[tuple[Tensor, Tensor]]:
        """Each of the model's tensors, and its place among `numbers`, in its shape."""
        for place in self.settings.layout:
            if place["frozen"] == frozen:
                size = math.prod(place["shape"])
                stored = numbers[place["offset"] : place["offset"] + size].view(place["shape"])
                yield self._tensors[place["name"]], stored.T if place["transposed"] else stored

    def _gathered(self, of: Callable[[Tensor], Tensor | None]) -> Tensor:
        numbers = torch.zeros(self.settings.buffer_size)
        for own, stored in self._places(numbers):
            if (tensor := of(own)) is not None:
                # The device does any transposing.
                is_plain = stored.is_contiguous()
                (stored if is_plain else stored.T).copy_(tensor if is_plain else tensor.T)
        return numbers

    def load(self, _: Message, arrays: Arrays) -> Reply:
        with torch.no_grad():
            for own, stored in self._places(arrays["weights"]):
                own.copy_(stored.to(self._device))
            if "optimizer" in arrays:
                state = self._optimizers.state
                parts = arrays["optimizer"].split([tensor.numel() for tensor in state])
                for own, stored in zip(state, parts, strict=True):
                    own.copy_(stored.view(own.shape))
        return {}, []

    def fetch(self, request: Message, _: Arrays) -> Reply:
        if self._rank > 0:
            return {}, []
        arrays = [self._gathered(Tensor.detach)]
        if request["optimizer"]:
            arrays.append(torch.cat([tensor.flatten().cpu() for tensor in self._optimizers.state]))
        return {}, arrays

    def gpu(self, *_: Any) -> Reply:
        name = torch.cuda.get_device_name()
        return {"name": name, "peak_bytes": torch.cuda.max_memory_allocated()}, []

    def _autocast(self) -> Any:
        return torch.autocast(self._device.type, torch.bfloat16, enabled=self.settings.bf16)

    def _batch(self, request: Message, arrays: Arrays) -> Batch:
        return read_batch(request, arrays, self.settings.pooled, self._device)

    def _set_mode(self, training: bool) -> None:
        if self._model.training != training:
            self._model.train(training)

    def _seed(self, seed: int) -> None:
        if self._device.type == "cuda":
            torch.cuda.manual_seed(seed)
        else:
            torch.default_generator.manual_seed(seed)

    def _differentiate(self, request: Message, batch: Batch) -> Tensor:
        """Finds the whole batch's gradient, and returns its loss."""
        each = max(1, min(self.settings.parts, len(batch)) // self._processes)
        own_parts = range(self._rank * each, (self._rank + 1) * each)
        scored = max(1, batch.count_scored())
        progress = torch.full((), request["progress"], device=self._device)
        total = torch.zeros((), device=self._device)
        for number in own_parts:
            part = batch.part(number, each * self._processes)
            waits = self._processes > 1 and number != own_parts[-1]
            self._seed(request["seed"] + number)
            with self._objective.no_sync() if waits else contextlib.nullcontext():
                with self._autocast():
                    loss, objective, auxiliary = self._objective(part, progress)
                share = part.count_scored() / scored
                objective = objective * share + auxiliary * (len(part) / len(batch))
                (objective * self._processes).backward()  # whose gradients are then averaged
            total += loss.detach() * share
        if self._processes > 1:
            dist.all_reduce(total)
        return total

    def warm_up(self, request: Message, arrays: Arrays) -> Reply:
        if self.settings.compile or self._device.type == "cuda":
            self._set_mode(training=True)
            self._differentiate(request, self._batch(request, arrays)).item()
            self._model.zero_grad()
        return {}, []

    def step(self, request: Message, arrays: Arrays) -> Reply:
        self._set_mode(training=True)
        self._optimizers.before_gradient(request["step"])
        loss = self._differentiate(request, self._batch(request, arrays))
        for parameter in self._parameters:
            if parameter.grad is None:
                parameter.grad = torch.zeros_like(parameter)
        if hasattr(self._model, "move_by_sign"):
            self._model.move_by_sign()
        norm = nn.utils.clip_grad_norm_(
            self._parameters, self.settings.clip or math.inf, foreach=True
        )
        self._optimizers.update(request["step"], request["rate"])
        if hasattr(self._model, "keep_on_spheres"):
            self._model.keep_on_spheres()
        for parameter in self._parameters:
            parameter.grad = None
        number, size = torch.stack([loss, norm]).tolist()
        finite = math.isfinite(number + size)
        return {"loss": number if finite else None, "gradient_norm": size if finite else None}, []

    def _scores(self, request: Message, arrays: Arrays) -> Iterator[tuple[Batch, Tensor]]:
        """For this process's rows, no more at a time than training takes."""
        self._set_mode(training=False)
        batch = self._batch(request, arrays).part(self._rank, self._processes)
        rows = -(-self.settings.batch // self.settings.parts)
        if self._device.type == "cpu":
            rows = max(rows, 2**22 // (request["length"] * self.settings.outputs))
        for begin in range(0, len(batch), rows):
            part = batch.rows(begin, begin + rows)
            with torch.no_grad(), self._autocast():
                scores = self._model(**part.inputs)
            yield part, scores

    def predict(self, request: Message, arrays: Arrays) -> Reply:
        losses, answers = [], []
        for part, scores in self._scores(request, arrays):
            assert part.targets is not None and part.scored is not None
            scored = part.scored.to(self._device)
            if part.targets.is_floating_point():
                losses.append(torch.where(scored, (scores - part.targets).square().mean(-1), 0))
                answers.append(torch.where(scored[..., None], scores.float(), 0))
                continue
            # Row by row, since logits in fp32 are the largest tensor of all.
            for begin in range(0, len(part), rows := max(1, 2**26 // scores[0].numel())):
                some = slice(begin, begin + rows)
                flat, targets = scores[some].flatten(0, -2).float(), part.targets[some].flatten()
                losses.append(F.cross_entropy(flat, targets, ignore_index=-1, reduction="none"))
            answers.append(torch.where(scored, scores.argmax(-1), 0))
        return {}, [torch.cat(losses), torch.cat(answers)] if losses else []

    def next_tokens(self, request: Message, arrays: Arrays) -> Reply:
        tokens = [scores[:, -1].argmax(-1) for _, scores in self._scores(request, arrays)]
        return {}, [torch.cat(tokens)] if tokens else []

    def examine(self, request: Message, arrays: Arrays) -> Reply:
        scores = [scores[part.scored] for part, scores in self._scores(request, arrays)]
        self._set_mode(training=True)
        batch = self._batch(request, arrays)
        with SteadyNoise():
            _, objective, auxiliary = self._model.loss(
                **batch.inputs, targets=batch.targets, progress=request["progress"]
            )
        (objective + auxiliary).backward()
        gradient = self._gathered(lambda parameter: parameter.grad)
        total = (objective + auxiliary).item()
        return {"objective": total if math.isfinite(total) else None}, [torch.cat(scores), gradient]
