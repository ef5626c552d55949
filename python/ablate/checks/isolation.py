"""Context managers that undo what running a module does to it and to the random state."""

import copy
import random
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

import torch
from torch import Tensor, nn


@contextmanager
def swapped(pairs: Iterable[tuple[Tensor, Tensor]]) -> Iterator[None]:
    """Gives each tensor other contents. It stays the same object, so tied weights stay tied."""
    with ExitStack() as undo:
        for tensor, contents in pairs:
            undo.callback(setattr, tensor, "data", tensor.data)
            tensor.data = contents
        yield


@contextmanager
def scratch_state(module: nn.Module) -> Iterator[None]:
    """Discards changes to modes, buffers and attributes, such as running means and caches."""
    tensors = list(module.buffers())
    with ExitStack() as undo:
        for part in module.modules():
            attributes = vars(part)
            undo.callback(setattr, part, "training", part.training)  # TorchScript holds it apart
            undo.callback(attributes.update, dict(attributes))
            undo.callback(attributes.clear)
            for name, value in attributes.items():
                if isinstance(value, list | dict | set | deque):
                    attributes[name] = copy.copy(value)
                elif isinstance(value, torch.Generator):
                    undo.callback(value.set_state, value.get_state())
                elif type(value) is random.Random or "numpy.random" in type(value).__module__:
                    attributes[name] = copy.deepcopy(value)
                elif isinstance(value, Tensor) and not value.requires_grad:
                    tensors.append(value)
        with swapped((tensor, tensor.detach().clone()) for tensor in tensors):
            yield


@contextmanager
def seeded(seed: int, devices: Iterable[torch.device]) -> Iterator[None]:
    """Seeds the global generators of Python, NumPy, and PyTorch on the CPU and these devices."""
    with ExitStack() as undo:
        undo.callback(random.setstate, random.getstate())
        random.seed(seed)
        if numpy := sys.modules.get("numpy"):
            undo.callback(numpy.random.set_state, numpy.random.get_state())
            numpy.random.seed(seed)
        undo.callback(torch.set_rng_state, torch.get_rng_state())
        torch.default_generator.manual_seed(seed)
        for device in devices:
            if device.type != "cpu":
                backend = getattr(torch, device.type)
                undo.callback(backend.set_rng_state, backend.get_rng_state(device), device)
                backend.set_rng_state(torch.Generator(device).manual_seed(seed).get_state(), device)
        yield
