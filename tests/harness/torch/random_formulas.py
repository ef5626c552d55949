"""Usage: random_formulas.py SERVER [COUNT [SEED]]

Seeded random formulas, run by us and by PyTorch from the same text. Whatever both accept must
agree in shape, value and gradient. Whatever we accept must do so with its exported code.
"""

import collections
import json
import math
import random
import re
import subprocess
import sys
import types
import warnings
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

SHAPES = {"y": (2, 3, 4), "z": (2, 3, 4), "w": (4, 4), "m": (3, 4), "g": (4,), "s": (1,)}
STATEMENTS = 5
TOLERANCE = 2e-4

# In a pattern, each $LETTER becomes one of its choices. T is a tensor, and V a variable or input.
CHOICES = {
    "N": "0|1|2|3|-1|-2|0.5|0.1|1.5|2.0|-0.25|1e-1|True|False|width|causal|math.pi|math.e"
    "|($N $O $N)"
    "|$H($N)|max($N, $N)|$V.shape[$D]|$V.size($D)|-$N",
    "I": "0|1|2|3|-1|-2|4|width // 2|width",
    "D": "0|1|-1|-1|-2|2",
    "E": "$D|$D|dim=$D|($D, $D)|dim=[$D]|axis=$D",
    "B": "True|False",
    "O": "+|-|*|/|//|%|**|+|*",
    "R": "<|<=|>|>=|==|!=",
    "H": "math.sqrt|math.floor|math.ceil|math.log2|math.exp|round|int|abs|float|bool|math.trunc",
    "C": "($V $R $N)|($V $R $V)|~($V $R $N)|(($V > 0) & ($V < 1))|(($V > 0) ¦ ($V < $N))|$V.bool()",
    "Y": "torch.float32|torch.float|torch.long|torch.bool|torch.int64|$V.dtype",
    "S": ":|:|$I|$I:|:$I|$I:$I|::2|$I::2|None|...|[$I, $I]|($I, $I)|torch.tensor([$I, $I])|$C|True"
    "|$V.argmax($D)",
    "T": "$V|$V|$V|$V|$V|$V|$C|$W",
    "W": "torch.arange(4)|torch.arange(3)[:, None]|torch.arange(-2, 2)|torch.arange(1.0, 5)"
    "|torch.arange(0, 2, 0.5)|torch.arange(4, dtype=$Y)|torch.tensor([$N, $N, $N, $N])"
    "|torch.full((4,), $N)|torch.full((3, 4), $N, dtype=$Y)|torch.linspace($N, $N, 4)|torch.eye(4)"
    "|torch.zeros(3, 4)|torch.ones((4,), dtype=$Y)|torch.tensor($N)|torch.tensor([[1, 2], [3, 4]])",
    "U": "abs|sign|floor|ceil|round|trunc|square|sqrt|rsqrt|reciprocal|exp|exp2|expm1|log|log2"
    "|log1p"
    "|sin|cos|atan|erf|sigmoid|tanh|relu|neg|clone|detach|logical_not",
    "M": "float|long|int|bool|contiguous|t|flatten|sum|mean|max|min|var|std|norm|amax",
    "A": "relu|leaky_relu|relu6|hardtanh|hardsigmoid|hardswish|logsigmoid|softsign|softplus|silu"
    "|gelu|mish|elu|celu|selu|glu|normalize",
    "Q": "sum|mean|amax|amin|var|std|logsumexp",
    "P": "add|sub|mul|div|pow|remainder|floor_divide|maximum|minimum|lt|ge|eq|ne|outer|matmul",
}
PATTERNS = """
$T $O $T;$T $O $N;$N $O $T;$T $O $T $O $N;-$T $O $N;$N $O -$T;$T $O ($T $O $T);($T $O $N) $O $T
$T $R $T;$C;$W;$W;$N;$C + $C;$C * $C;$W $O $N;$N $O $W;$W $O $W;$T * ~causal;$T @ $T
$T.$U();$T.$U();torch.$U($T);torch.$U($T);$T.$M();$T.$M();F.$A($T);F.$A($T);torch.$P($T, $T)
$T.$P($N)
F.leaky_relu($T, $N);F.elu($T, alpha=$N);F.celu($T, $T);F.softplus($T, beta=$N)
F.hardtanh($T, $N, $N)
F.gelu($T, approximate='tanh');F.glu($T, $D);F.normalize($T, p=$N, dim=$D);F.leaky_relu($T, $T)
torch.where($C, $T, $T);torch.where($C, $N, $N);torch.where($C, $T, $N);$T.where($C, $T)
$T.masked_fill($C, $N);$T.masked_fill($C, $T);torch.lerp($T, $T, $N);torch.lerp($T, $T, $T)
$T.clamp($N, $N);$T.clamp(min=$N);torch.clip($T, max=$T);$T.clamp($N, $T);$T.clamp_min($N)
$T.clamp_max($N)
torch.min($T, $T);torch.max($T, $N);torch.min($T, $N);$T.max($D).values
$T.min(dim=$D, keepdim=$B)[1]
$T.$Q($E);$T.$Q($E);$T.$Q($E, keepdim=$B);torch.$Q($T, $D, $B);$T.$Q($B);$T.$Q(keepdim=$B);$T.$Q(())
$T.var($D, correction=$N);$T.std(unbiased=$B);$T.sum($D, dtype=$Y);$T.argmax($D);$T.cumsum($D)
$T.softmax($D);F.log_softmax($T, dim=$D);F.softmax($T, $D, dtype=$Y)
$T.norm($N, $D);$T.norm(p=$N);torch.norm($T, dim=$D, keepdim=$B);torch.linalg.norm($T)
$T.norm(p='fro')
torch.linalg.norm($T, $N);torch.linalg.norm($T, ord=$N, dim=$D);torch.linalg.norm($T, $N, ($D, $D))
torch.linalg.vector_norm($T, ord=$N);torch.linalg.vector_norm($T, torch.inf, $D)
F.layer_norm($T, (4,));F.layer_norm($T, [4], $V, $V, 0.1);F.rms_norm($T, (4,), $V)
F.rms_norm($T, (3, 4), eps=0.5)
F.linear($T, $T);F.linear($T, $T, $T);torch.einsum('...a,ab->...b', $T, $T)
torch.einsum('abc,bc->ca', $T, $T)
$T[$S];$T[$S, $S];$T[$S, $S];$T[$S, $S, $S];$T[..., $S];$T[$S,];$T.T;$T.mT;$T.transpose($D, $D)
$T.permute($D, $D, $D)
$T.reshape($I, -1);$T.reshape(*$V.shape[:-1], 2, -1);$T.reshape($V.shape[:1] + (-1,));$T.view_as($T)
$T.flatten($D);$T.unflatten($D, (2, -1));$T.unsqueeze($D);$T.squeeze($D);$T.expand($I, -1, -1)
$T.expand_as($T)
$T.repeat($I, $I, $I);$T.repeat_interleave($I, $D);$T.flip($D);torch.flip($T, [$D, $D])
$T.roll($I, $D)
$T.chunk($I, $D)[$I];$T.split($I, $D)[$I];$T.split([1, 3], $D)[$I];$T.unbind($D)[$I];$T.tril($I)
torch.triu($T)
torch.cat([$T, $T], $D);torch.stack(($T, $T), dim=$D);torch.cat($T.chunk(2, $D)[::1], $D)
F.pad($T, ($I, $I));F.pad($T, ($I, $I, $I, $I), value=$N);$T.to($Y);$T.type_as($T);$T.to(dtype=$Y)
torch.zeros_like($T);torch.ones_like($T, dtype=$Y);torch.full_like($T, $N)
a, b = $T.chunk(2, $D)§a $O b;rows = [$I, $I]§$T[rows];rows = ($I, $I)§$T[rows]
rows = [$I, $I]§$T[:, rows]
h = $V * 1§k = h§k += $N§h;h = $V * 1§k = h[$S]§k *= $N§h + 0;h = $V * 1§h += $T§h
n = width§k = n§k += 1§$T * n
g = self.g.exp()§g * self.g;pi = 3§$T * pi + torch.pi;self.layer_norm($T);F.dropout($T)
"""

# PyTorch and we may round these otherwise.
INEXACT = re.compile(
    r"@|lerp|norm|sum|mean|var|std|soft|linear|linspace|F\.|exp\b|expm1|log\b|log1p|sin|cos|tan|erf"
    r"|sigmoid|sqrt|reciprocal|/|%|remainder|\.\d|e-1|math"
)


@dataclass
class Outcome:
    value: Tensor
    gradients: dict[str, Tensor]

    def is_tame(self) -> bool:
        return all(bool((x.abs() < 1e4).all()) for x in (self.value, *self.gradients.values()))

    def agrees_with(self, other: "Outcome") -> bool:
        pairs = [(self.value, other.value)]
        pairs += [(self.gradients[name], other.gradients[name]) for name in SHAPES]
        return all(
            a.shape == b.shape and bool(((a - b).abs() <= TOLERANCE * (1 + a.abs().max())).all())
            for a, b in pairs
        )


def weighted_sum(value: Tensor) -> Tensor:
    return (value.flatten() * torch.arange(1.0, value.numel() + 1).sin()).sum()


def outcome_of(value: Tensor, objective: Tensor, leaves: dict[str, Tensor]) -> Outcome:
    if objective.requires_grad:
        objective.backward()
    gradients = {name: torch.zeros(shape) for name, shape in SHAPES.items()}
    gradients |= {name: leaf.grad for name, leaf in leaves.items() if leaf.grad is not None}
    return Outcome(value.detach(), gradients)


class Tester:
    def __init__(self, server: str, seed: int) -> None:
        self.random = random.Random(seed)
        torch.manual_seed(seed)
        self.inputs = {name: torch.randn(shape) for name, shape in SHAPES.items()}
        self.inputs["z"] = self.inputs["z"].abs() + 0.5
        self.server = subprocess.Popen(
            [server], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.counts: collections.Counter[str] = collections.Counter()
        self.refusals: collections.Counter[str] = collections.Counter()
        self.faults: list[str] = []

    def ask(self, request: dict[str, Any]) -> Any:
        assert self.server.stdin and self.server.stdout
        print(json.dumps(request), file=self.server.stdin, flush=True)
        line = self.server.stdout.readline()
        assert line, f"the server crashed on {request.get('formula', request)}"
        return json.loads(line)

    def ours(self, lines: list[str]) -> tuple[Outcome | None, Any]:
        def tensor(one: dict[str, Any]) -> Tensor:
            values = [math.nan if value is None else value for value in one["values"]]
            return torch.tensor(values, dtype=torch.float32).view(one["shape"])

        inputs = {
            name: {"shape": x.shape, "values": x.flatten().tolist()}
            for name, x in self.inputs.items()
        }
        reply = self.ask({"formula": "\n".join(lines), "inputs": inputs})
        if "error" in reply:
            return None, reply
        gradients = {name: tensor(one) for name, one in reply["gradients"].items()}
        return Outcome(tensor(reply["value"]), gradients), reply

    def in_pytorch(self, lines: list[str], jitter: float = 0) -> Outcome | None:
        leaves = {name: x.clone().requires_grad_() for name, x in self.inputs.items()}
        module = types.SimpleNamespace(**leaves, layer_norm=torch.nn.LayerNorm(4))
        scope = {"torch": torch, "F": F, "math": math, "width": 4, "causal": True, "self": module}
        scope |= leaves
        try:
            for line in lines[:-1]:
                exec(line, scope)
                made = scope.get(name := line.split()[0])
                if jitter and isinstance(made, Tensor) and made.is_floating_point():
                    if INEXACT.search(line):
                        scope[name] = made + jitter * (made.abs() + 1).detach() * torch.randn_like(
                            made
                        )
            value = torch.as_tensor(eval(lines[-1], scope))
            if value.is_complex() or value.numel() == 0:
                return None
            return outcome_of(value.float(), weighted_sum(value.float()), leaves)
        except Exception:
            return None

    def hangs_on_round_off(self, lines: list[str], exact: Outcome) -> bool:
        jittered = (self.in_pytorch(lines, jitter=1e-6) for _ in range(8))
        return any(one is None or not exact.agrees_with(one) for one in jittered)

    def expanded(self, pattern: str, variables: list[str]) -> str:
        def choose(match: re.Match[str]) -> str:
            if match[1] != "V":
                return self.expanded(self.random.choice(CHOICES[match[1]].split("|")), variables)
            recent = variables and self.random.random() < 0.6
            return self.random.choice(variables[-2:] if recent else list(SHAPES))

        return re.sub(r"\$([A-Z])", choose, pattern).replace("¦", "|")

    def compare(self, lines: list[str], ours: Outcome | None, reply: Any) -> bool:
        """Whether the formula is one to build on."""
        theirs = self.in_pytorch(lines)
        if ours is None:
            if theirs is not None:
                self.counts["refused"] += 1
                self.refusals[re.sub(r"-?\d+", "N", reply["error"].splitlines()[0])] += 1
            return False
        if theirs is None:
            return ours.is_tame()
        if not theirs.is_tame():
            return False
        if theirs.agrees_with(ours):
            self.counts["agreed"] += 1
            return True
        if self.hangs_on_round_off(lines, theirs):
            self.counts["hang on round-off"] += 1
        else:
            self.faults.append("differs from PyTorch: " + "; ".join(lines))
        return False

    def check_export(self, lines: list[str], ours: Outcome) -> None:
        *statements, result = lines
        flat = f"{result}.reshape(-1)"
        ending = f"x * 0 + ({flat} * sin(arange(1.0, {flat}.shape[0] + 1))).sum()"
        text = "\n".join([*statements, ending])
        used = [name for name in SHAPES if re.search(rf"(?<![a-z_0-9']){name}\b(?! = )", text)]
        parameters = {name: {"shape": SHAPES[name], "init": 0, "role": "other"} for name in used}
        activation = {"kind": "formula", "parameters": parameters, "forward": text}
        model = {"layers": 1, "width": 4, "heads": 1, "ffn_width": 4, "activation": activation}
        reply = self.ask({"suite": f"model: {json.dumps(model)}"})
        try:
            assert "error" not in reply, reply["error"]
            scope: dict[str, Any] = {}
            exec(reply["source"], scope)
            module = scope["FormulaActivation"]()
            leaves = dict(module.named_parameters())
            for name, leaf in leaves.items():
                leaf.data = self.inputs[name].clone()
            total = module(torch.zeros(1, 1, 4))[0, 0, 0]
            exported = outcome_of(total, total, leaves)
        except Exception as error:
            self.faults.append(f"fails when exported: {'; '.join(lines)}\n    {error!r}")
            return
        theirs = self.in_pytorch(lines)
        if Outcome(weighted_sum(ours.value), ours.gradients).agrees_with(exported):
            self.counts["exported"] += 1
        elif theirs is not None and self.hangs_on_round_off(lines, theirs):
            self.counts["hang on round-off"] += 1
        else:
            self.faults.append("differs when exported: " + "; ".join(lines))

    def try_one(self) -> None:
        patterns = re.split("[;\n]", PATTERNS.strip())
        lines: list[str] = []
        variables: list[str] = []
        last = None
        for attempt in range(4 * STATEMENTS):
            *before, result = self.expanded(self.random.choice(patterns), variables).split("§")
            grown = [*lines, *before, f"v{attempt} = {result}", f"v{attempt}"]
            ours, reply = self.ours(grown)
            if self.compare(grown, ours, reply) and not reply["is_number"]:
                lines, last = grown[:-1], ours
                variables.append(grown[-1])
            if len(variables) == STATEMENTS:
                break
        if last is not None:
            self.check_export([*lines, variables[-1]], last)


def main() -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    count, seed = (*map(int, sys.argv[2:]), *(600, 1)[len(sys.argv) - 2 :])
    tester = Tester(sys.argv[1], seed)
    for _ in range(count):
        tester.try_one()
    counts = tester.counts
    for cause, times in tester.refusals.most_common(12):
        print(f"{times:5} refused with {cause}")
    print(*tester.faults, dict(counts), sep="\n")
    assert not tester.faults
    assert counts["agreed"] > 5 * counts["refused"], "refusing everything would pass too"
    assert counts["hang on round-off"] < 0.01 * counts["agreed"]
    assert counts["exported"] > 0.95 * count


if __name__ == "__main__":
    main()
