"""Makes the seeds that a script has written in depend on ABLATE_SEED.

Python runs this as it starts, since `reseed: true` puts its folder first on PYTHONPATH. Each seed
becomes a hash of itself and ABLATE_SEED, so seeds that were equal stay equal, and others differ.
"""

import functools
import hashlib
import importlib.machinery
import importlib.util
import os
import sys
import sysconfig
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

_HERE = os.path.dirname(os.path.abspath(__file__))
_STANDARD = sysconfig.get_path("stdlib")


def _varied(seed: Any) -> Any:
    if hasattr(seed, "__index__") and getattr(seed, "ndim", 0) == 0:
        seed = int(seed)
    elif not isinstance(seed, (float, str, bytes, list, tuple)):
        return seed  # None, or a generator
    with open(os.path.join(_HERE, "used"), "a"):
        pass
    digest = hashlib.sha256(f"{os.environ['ABLATE_SEED']} {seed!r}".encode()).digest()
    return int.from_bytes(digest[:4], "big") >> 1


def _called_by_library() -> bool:
    frame = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__") == "random":
        frame = frame.f_back
    file = frame.f_code.co_filename
    return file.startswith((_STANDARD, "<frozen")) or "-packages" in file


def _wrap(function: Callable[..., Any], place: int = 0, own: bool = False) -> Callable[..., Any]:
    """The seed is argument `place`. A library's `own` generators keep theirs."""

    @functools.wraps(function)
    def reseeded(*args: Any, **named: Any) -> Any:
        if not (own and _called_by_library()):
            args = tuple(_varied(x) if i == place else x for i, x in enumerate(args))
            named = {k: _varied(x) if k in ("seed", "a") else x for k, x in named.items()}
        return function(*args, **named)

    return reseeded


def _subclass(base: Any, **methods: Any) -> Any:
    """For a class that cannot be changed. What was an instance of it stays one."""
    checks = {"__instancecheck__": lambda _, value: isinstance(value, base)}
    meta = type("Meta", (type(base),), checks)
    return meta(base.__name__, (base,), {"__module__": base.__module__, **methods})


def _patch_random(module: Any) -> None:
    module.seed = _wrap(module.seed)
    module.Random.seed = _wrap(module.Random.seed, 1, own=True)


def _patch_numpy(module: Any) -> None:
    module.seed = _wrap(module.seed)
    module.default_rng = _wrap(module.default_rng, own=True)
    for name in ("RandomState", "PCG64", "MT19937"):
        base = getattr(module, name)
        setattr(module, name, _subclass(base, __init__=_wrap(base.__init__, 1, own=True)))


def _patch_torch(module: Any) -> None:
    module.manual_seed = module.random.manual_seed = _wrap(module.manual_seed)
    for name in ("manual_seed", "manual_seed_all"):
        setattr(module.cuda, name, _wrap(getattr(module.cuda, name), own=True))
    seeding = _wrap(module.Generator.manual_seed, 1, own=True)
    module.Generator = _subclass(module.Generator, manual_seed=seeding)


_PATCHES = {"random": _patch_random, "numpy.random": _patch_numpy, "torch": _patch_torch}


class _Finder:
    """Patches each of those modules when it has been imported."""

    def __init__(self) -> None:
        self._finding: set[str] = set()

    def find_spec(
        self, name: str, path: "Sequence[str] | None", target: "ModuleType | None" = None
    ) -> "importlib.machinery.ModuleSpec | None":
        if name not in _PATCHES or name in self._finding:
            return None
        self._finding.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._finding.remove(name)
        if spec is None or spec.loader is None:
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_patch(module: ModuleType) -> None:
            execute(module)
            _PATCHES[name](module)

        loader.exec_module = execute_and_patch
        return spec


def _run_the_hidden_sitecustomize() -> None:
    others = [folder for folder in sys.path if os.path.abspath(folder) != _HERE]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


for _name, _patch in _PATCHES.items():
    if _name in sys.modules:
        _patch(sys.modules[_name])
sys.meta_path.insert(0, _Finder())
_run_the_hidden_sitecustomize()
