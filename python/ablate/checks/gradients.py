"""Checks that training can move every parameter."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from fnmatch import fnmatchcase

import torch
from torch import Tensor, nn

from ablate.checks.findings import Finding
from ablate.checks.outputs import all_tensors
from ablate.checks.subject import NOISE, Forward, Subject, plain_forward

# One batch may miss an expert, or drop a layer.
_MAX_SAMPLES = 16
_MAX_NAMED = 5


def reachability(
    module: nn.Module,
    inputs: Tensor,
    forward: Forward = plain_forward,
    *,
    noise: float = NOISE,
    ignore: Collection[str] = (),
) -> Finding | None:
    """Every trainable parameter must get a gradient other than zero from what `forward` returns.

    `ignore` holds patterns of names, such as "pooler.*".
    """
    patterns = [ignore] if isinstance(ignore, str) else ignore
    unreached = {
        name: parameter
        for name, parameter in module.named_parameters()
        if parameter.requires_grad and not any(fnmatchcase(name, each) for each in patterns)
    }
    with torch.inference_mode(False), torch.enable_grad():
        subject = Subject(module, inputs, noise)
        batch = subject.inputs
        for sample in range(_MAX_SAMPLES):
            if not unreached:
                break
            with subject.running("training", seed=sample):
                returned = forward(module, batch.clone())
                gradients = _gradients(module, returned, list(unreached.values()))
            for name, gradient in zip(list(unreached), gradients, strict=True):
                if gradient is not None and (gradient.numel() == 0 or gradient.to_dense().any()):
                    del unreached[name]
            batch = subject.redrawn(batch)
    if not unreached:
        return None
    names = tuple(unreached)
    more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
    message = f"no gradient reaches {', '.join(names[:_MAX_NAMED])}{more}"
    return Finding("reachability", message, "training", parameters=names)


def _gradients(
    module: nn.Module, returned: object, parameters: list[Tensor]
) -> Sequence[Tensor | None]:
    outputs = [tensor for tensor in all_tensors(returned) if tensor.requires_grad]
    if not outputs:
        return [None] * len(parameters)
    # A plain sum would be constant after a softmax or a norm.
    weights = [torch.randn_like(output) for output in outputs]
    if not _has_reentrant_checkpoint(outputs):
        return list(torch.autograd.grad(outputs, parameters, weights, allow_unused=True))
    with ExitStack() as undo:
        for parameter in module.parameters():
            undo.callback(setattr, parameter, "grad", parameter.grad)
            parameter.grad = None
        torch.autograd.backward(outputs, weights)
        return [parameter.grad for parameter in parameters]


def _has_reentrant_checkpoint(outputs: list[Tensor]) -> bool:
    """Such a graph works only with `backward`, which writes `.grad` and so is not the default."""
    pending, seen = [output.grad_fn for output in outputs], set()
    while pending:
        node = pending.pop()
        if node is not None and node not in seen:
            if node.name() == "CheckpointFunctionBackward":
                return True
            seen.add(node)
            pending += [following for following, _ in node.next_functions]
    return False
