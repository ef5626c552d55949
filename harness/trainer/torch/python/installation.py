"""Prints what this Python has of PyTorch. An old Python can read this file too."""

import json
import sys
from typing import Any


def describe(torch: Any) -> "dict[str, Any]":
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if torch.backends.cuda.is_built():
        why = "PyTorch sees none; see whether nvidia-smi works, and CUDA_VISIBLE_DEVICES hides them"
    else:
        why = (
            f"PyTorch {torch.__version__} in {sys.executable} was built without CUDA; "
            "install a build that has it (pip install torch, on a machine with NVIDIA's driver)"
        )
    sizes = [torch.cuda.get_device_properties(i).total_memory for i in range(gpus)]
    return {
        "version": str(torch.__version__),
        "gpus": gpus,
        "gpu_bytes": min(sizes, default=0),
        "why_no_gpu": "" if gpus else why,
    }


def report() -> str:
    if tuple(sys.version_info) < (3, 10):
        return f"lacking is Python {sys.version.split()[0]}, and 3.10 or later is needed"
    try:
        import torch
    except ImportError as error:
        return f"lacking cannot import PyTorch ({error})"
    if tuple(int(part) for part in torch.__version__.split(".")[:2]) < (2, 5):
        return f"lacking has PyTorch {torch.__version__}"
    return "found " + json.dumps(describe(torch))


if __name__ == "__main__":
    print("\n" + report())
