import json
import pickle
import random
from collections import OrderedDict, namedtuple
from dataclasses import dataclass
from types import SimpleNamespace

import numpy
import pytest
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

from ablate import checks
from modules import (
    VOCABULARY,
    WIDTH,
    Apply,
    Attention,
    Convolution,
    Experts,
    FourierConvolution,
    Transformer,
    batch_norm,
    features,
    language_model,
    tokens,
)


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def masked(module, x, mask):
    return module(x, mask)


def tied():
    model = language_model(Attention())
    model[-1].weight = model[0].weight
    return model


def zero_branch(branch):
    return Apply(
        lambda self, x: x + self.gate * self.branch(x),
        gate=nn.Parameter(torch.zeros(())),
        branch=branch,
    )


def layer_drop(self, x):
    return x if self.training and random.random() < 0.4 else self.layer(x)


def own_generators(self, x):
    return x * self.numpy.random() * self.python.random() + torch.rand(WIDTH, generator=self.torch)


SOUND = {
    "transformer": Transformer,
    "deep transformer": lambda: Transformer(layers=6),
    "bfloat16": lambda: Transformer().bfloat16(),
    "float64": lambda: Transformer().double(),
    "tied weights": tied,
    "convolution": lambda: language_model(Convolution(ahead=0), nn.Dropout(0.5)),
    "fft": lambda: language_model(FourierConvolution()),
    "experts with dropout": lambda: language_model(Experts(), nn.Dropout(0.1), Attention()),
    "lstm": lambda: nn.Sequential(
        nn.Embedding(VOCABULARY, WIDTH), nn.LSTM(WIDTH, WIDTH, 3, batch_first=True, dropout=0.2)
    ),
    "zero branch": lambda: language_model(zero_branch(Attention())),
    "softmax": lambda: nn.Sequential(language_model(), nn.Softmax(-1)),
    "sparse": lambda: nn.Embedding(VOCABULARY, WIDTH, sparse=True),
    "spectral norm": lambda: language_model(nn.utils.spectral_norm(nn.Linear(WIDTH, WIDTH))),
    "layer drop": lambda: language_model(Apply(layer_drop, layer=Attention())),
    "numpy noise": lambda: language_model(Apply(lambda self, x: x * numpy.random.rand())),
    "own generators": lambda: language_model(
        Apply(
            own_generators,
            numpy=numpy.random.default_rng(),
            python=random.Random(),
            torch=torch.Generator(),
        )
    ),
    "fixed length": lambda: language_model(
        Apply(lambda self, x: x + self.table, table=nn.Parameter(torch.randn(12, WIDTH)))
    ),
    "frozen mask": lambda: language_model(
        Apply(
            lambda self, x: self.mask[: x.shape[1], : x.shape[1]] @ x,
            mask=nn.Parameter(torch.ones(12, 12).tril(), requires_grad=False),
        )
    ),
    "frozen batch norm": lambda: language_model(batch_norm().eval()),
    "noise makes NaN": lambda: language_model(
        Apply(lambda self, x: x * (self.gain - 0.99).sqrt(), gain=nn.Parameter(torch.ones(WIDTH)))
    ),
    "masked logit": lambda: nn.Sequential(
        language_model(), Apply(lambda self, x: x.index_fill(2, torch.tensor([0]), -torch.inf))
    ),
    "checkpoint": lambda: language_model(
        Apply(lambda self, x: checkpoint(self.layer, x, use_reentrant=True), layer=Attention())
    ),
    "torchscript": lambda: torch.jit.script(language_model(nn.Dropout(0.2))),
}


@pytest.mark.filterwarnings("ignore:None of the inputs", "ignore:.*torch.jit.script")
@pytest.mark.parametrize("name", SOUND)
def test_sound_modules_pass(name):
    for seed in range(3):
        torch.manual_seed(seed)
        assert checks.find_faults(SOUND[name](), tokens()) == []


@pytest.mark.filterwarnings("ignore:The PyTorch API of nested tensors")
@pytest.mark.parametrize("causal", [True, False])
@pytest.mark.parametrize("length", [2, 12, 70])
def test_pytorchs_encoder_passes_with_padding(causal, length):
    model = Transformer(causal)
    assert checks.find_faults(model, tokens(3, length), causal=causal, masked=masked) == []


@pytest.mark.parametrize("context", [torch.no_grad, torch.inference_mode])
def test_checks_work_where_gradients_are_off(context):
    model = language_model(Attention())
    with context():
        assert checks.find_faults(model, tokens()) == []


class TestCausality:
    @pytest.mark.parametrize("ahead", [1, 2, 4])
    def test_says_how_far_a_convolution_sees(self, ahead):
        leak = checks.causality(language_model(Convolution(ahead)), tokens())
        assert (leak.check, leak.position, leak.source) == ("causality", 0, ahead)
        assert str(leak) == (
            f"causality: output 0 of row {leak.row} changes by {leak.size:.2g} "
            f"with input {ahead}, in evaluation"
        )

    def test_measures_the_leak(self):
        inputs = torch.tensor([[0.0, 1.0] * 4])
        model = Apply(lambda self, x: x + 0.01 * x[:, 6:7] * (torch.arange(8) == 3))
        leak = checks.causality(model, inputs)
        assert (leak.row, leak.position, leak.source) == (0, 3, 6)
        assert leak.size == pytest.approx(0.01, rel=1e-3)
        assert checks.causality(model, inputs, tolerance=0.1) is None

    def test_finds_one_wrong_entry_of_a_mask(self):
        model = language_model(Attention(lambda q, k: (q >= k) | ((q == 9) & (k == 10))))
        leak = checks.causality(model, tokens())
        assert (leak.position, leak.source) == (9, 10)

    def test_finds_a_leak_inside_late_blocks_of_a_long_row(self):
        model = language_model(Attention(lambda q, k: (q >= k) | (q >= 64) & (q // 8 == k // 8)))
        leak = checks.causality(model, tokens(2, 160))
        assert (leak.position, leak.source) == (80, 87)

    def test_finds_a_missing_mask(self):
        leak = checks.causality(Transformer(causal=False), tokens())
        assert (leak.position, leak.source) == (0, 11)

    def test_takes_features(self):
        assert checks.causality(Convolution(ahead=1), features()).source == 1
        assert checks.causality(Convolution(ahead=0), features()) is None

    def test_takes_half_precision(self):
        assert checks.causality(Convolution(1).bfloat16(), features().bfloat16()).source == 1

    def test_sees_through_a_branch_that_starts_at_zero(self):
        model = language_model(zero_branch(Convolution(ahead=1)))
        assert checks.causality(model, tokens()).source == 1
        assert checks.causality(model, tokens(), noise=0) is None

    @pytest.mark.parametrize(
        "layer", [batch_norm, lambda: Attention(before_softmax=nn.Dropout(0.2))]
    )
    def test_finds_what_leaks_only_in_training(self, layer):
        assert checks.causality(language_model(layer()).eval(), tokens()).mode == "training"

    def test_finds_a_dependence_on_the_length(self):
        leak = checks.causality(language_model(Apply(lambda self, x: x / x.shape[1])), tokens())
        assert "the number of later inputs" in leak.message
        assert leak.source is None

    def test_a_masked_logit_does_not_hide_a_leak(self):
        ban = Apply(lambda self, x: x.index_fill(2, torch.tensor([0]), -1e9))
        assert checks.causality(nn.Sequential(Convolution(1), ban), features()).source == 1

    def test_forward_adapts_a_module_with_the_length_first(self):
        def forward(module, x):
            return module(x.transpose(0, 1))[0].transpose(0, 1)

        assert checks.causality(nn.GRU(WIDTH, 8), features(), forward) is None
        assert checks.causality(nn.GRU(WIDTH, 8, bidirectional=True), features(), forward).source


@dataclass
class Output:
    attentions: tuple
    logits: torch.Tensor


@pytest.mark.parametrize(
    "wrap",
    [
        lambda y: (y, None),
        lambda y: [y.mean(), y],
        lambda y: OrderedDict(loss=y.mean(), pooled=y.mean(1), logits=y),
        lambda y: {"pooler_output": y.mean(1), "last_hidden_state": y},
        lambda y: Output((y.flip(1),), y),
        lambda y: namedtuple("Output", "pooled logits")(y.mean(1), y),
        lambda y: SimpleNamespace(logits=y),
    ],
)
def test_finds_the_output_in_what_a_module_returns(wrap):
    def model(ahead):
        return nn.Sequential(Convolution(ahead), Apply(lambda self, y: wrap(y)))

    assert checks.find_faults(model(0), features()) == []
    assert [finding.source for finding in checks.find_faults(model(1), features())] == [1]


class TestPadding:
    def test_finds_an_ignored_mask(self):
        fault = checks.padding(Transformer(causal=False), tokens(), lambda m, x, mask: m(x))
        assert (fault.check, fault.position) == ("padding", 0)
        assert "what the padding holds" in fault.message
        assert fault.size > 0.01

    def test_says_where_a_convolution_reaches_the_padding(self):
        fault = checks.padding(Convolution(ahead=2), features(), lambda m, x, mask: m(x))
        assert (fault.row, fault.position) == (0, 4)  # of six real positions

    def test_finds_a_mean_that_counts_the_padding(self):
        def mean(divisor):
            return lambda m, x, mask: (m(x) * mask[..., None]).sum(1) / divisor(mask)

        model = language_model()
        assert checks.padding(model, tokens(), mean(lambda m: m.sum(1, keepdim=True))) is None
        fault = checks.padding(model, tokens(), mean(lambda mask: mask.shape[1]))
        assert "the amount of padding" in fault.message
        assert fault.position is None

    def test_ignores_the_outputs_at_the_padding(self):
        def forward(module, x, mask):
            return module(x).masked_fill(~mask[..., None], torch.nan)

        assert checks.padding(language_model(), tokens(), forward) is None


class TestRows:
    def test_finds_batch_statistics(self):
        fault = checks.rows(language_model(batch_norm()), tokens())
        assert (fault.check, fault.mode, fault.row, fault.position) == ("rows", "training", 0, 0)

    def test_finds_attention_along_the_batch(self):
        model = language_model(nn.TransformerEncoderLayer(WIDTH, 2, 32))  # not batch_first
        assert "another row" in checks.rows(model, tokens()).message

    def test_finds_experts_that_earlier_rows_fill(self):
        assert checks.rows(language_model(Experts(capacity=8)), tokens()).row == 2

    def test_finds_positions_added_along_the_batch(self):
        model = language_model(Apply(lambda self, x: x + torch.arange(len(x))[:, None, None]))
        fault = checks.rows(model, tokens())
        assert "how the batch is split" in fault.message
        assert fault.row == 2

    def test_takes_a_module_without_positions(self):
        inputs = features()[:, 0]
        assert checks.rows(nn.Sequential(nn.Linear(WIDTH, 1), nn.Flatten(0)), inputs) is None
        fault = checks.rows(nn.Sequential(nn.Linear(WIDTH, 4), nn.BatchNorm1d(4)), inputs)
        assert (fault.mode, fault.position) == ("training", None)


class TestReachability:
    def spare(self):
        return language_model(Apply(lambda self, x: x, spare=nn.Linear(2, 2)))

    def test_names_what_is_never_used(self):
        fault = checks.reachability(self.spare(), tokens())
        assert fault.parameters == ("1.spare.weight", "1.spare.bias")
        assert "1.spare.weight, 1.spare.bias" in str(fault)

    @pytest.mark.parametrize("cut", [torch.detach, torch.round, lambda x: 0 * x + 1])
    def test_finds_a_cut_gradient(self, cut):
        model = language_model(Apply(lambda self, x: cut(x)))
        assert checks.reachability(model, tokens()).parameters == ("0.weight",)

    def test_finds_a_detached_output(self):
        fault = checks.reachability(Transformer(), tokens(), lambda m, x: m(x).detach())
        assert len(fault.parameters) == 25
        assert fault.message.endswith(" and 20 more")

    @pytest.mark.parametrize("ignore", [["*.spare.*"], "1.*"])
    def test_ignores_what_it_is_told_to(self, ignore):
        assert checks.reachability(self.spare(), tokens(), ignore=ignore) is None
        assert checks.reachability(self.spare(), tokens(), ignore="*.bias").parameters == (
            "1.spare.weight",
        )

    def test_ignores_frozen_parameters(self):
        model = self.spare()
        model[1].requires_grad_(False)
        assert checks.reachability(model, tokens()) is None

    def test_counts_auxiliary_losses(self):
        def forward(module, x):
            return module(x), {"penalty": module[1].spare(torch.ones(2)).sum()}

        assert checks.reachability(self.spare(), tokens(), forward) is None


def test_nan_does_not_pass_for_sound():
    model = language_model(Apply(lambda self, x: x.log()))
    assert [finding.check for finding in checks.find_faults(model, tokens())] == ["finiteness"]


def test_a_module_that_never_repeats_is_not_said_to_leak():
    calls = iter(range(1000))
    model = language_model(Apply(lambda self, x: x + next(calls)))
    assert [finding.check for finding in checks.find_faults(model, tokens())] == ["repeatability"]


@pytest.mark.parametrize(
    "check, module, inputs, message",
    [
        (checks.rows, nn.Identity(), torch.arange(4), "shaped .batch, length"),
        (checks.rows, nn.Identity(), [[1, 2]], "must be a tensor"),
        (checks.rows, nn.Identity(), torch.zeros(2, 4), "must vary"),
        (checks.rows, nn.Identity(), tokens(1), "two rows"),
        (checks.rows, nn.Flatten(0), tokens(), r"shaped \[3, ...\], but got \[\[36\]\]"),
        (checks.rows, nn.LazyLinear(4), features(), "run it once"),
        (checks.causality, nn.Identity(), tokens(3, 1), "two positions"),
        (checks.causality, Apply(lambda self, x: x[:, -1:]), features(), "for every position"),
    ],
)
def test_refuses_what_it_cannot_check(check, module, inputs, message):
    with pytest.raises(ValueError, match=message):
        check(module, inputs)


class Stateful(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = language_model(batch_norm(), nn.Dropout(0.5), Attention())
        self.calls, self.history, self.total = 0, [], torch.zeros(())

    def forward(self, x, mask=None):
        self.calls += 1
        self.history.append(random.random() + numpy.random.rand())
        self.total += 1
        self.register_buffer("cache", x)
        self.last = checkpoint(
            self.layers[1:], self.layers[0](x.clone()), use_reentrant=self.reentrant
        )
        x.zero_()
        return self.last


def snapshot(model):
    return (
        {name: (t.data_ptr(), t.tolist()) for name, t in model.state_dict().items()},
        [(id(p), None if p.grad is None else p.grad.tolist()) for p in model.parameters()],
        [(part.training, sorted(vars(part))) for part in model.modules()],
        (model.calls, list(model.history), model.total.item()),
        (torch.get_rng_state().tolist(), random.getstate(), pickle.dumps(numpy.random.get_state())),
    )


@pytest.mark.filterwarnings("ignore:None of the inputs")
@pytest.mark.parametrize("reentrant", [False, True])
@pytest.mark.parametrize("training", [False, True])
def test_checks_leave_no_trace(training, reentrant):
    model = Stateful().train(training)
    model.reentrant = reentrant
    model.layers[2].train(not training)
    model.layers[0].weight.grad = torch.ones(VOCABULARY, WIDTH)
    inputs, before = tokens(), snapshot(model)
    found = checks.find_faults(model, inputs, masked=masked)
    assert [finding.check for finding in found] == ["causality", "padding", "rows"]
    assert snapshot(model) == before
    assert torch.equal(inputs, tokens())


def test_a_module_that_raises_is_restored():
    model = Stateful()  # which lacks `reentrant`
    before = snapshot(model)
    with pytest.raises(AttributeError, match="reentrant"):
        checks.find_faults(model, tokens())
    assert snapshot(model) == before


def test_require_raises_and_marks_the_row(metrics_file):
    checks.require(language_model(Convolution(ahead=0)), tokens())
    checks.require(language_model(Convolution(ahead=1)), tokens(), causal=False)
    assert not metrics_file.exists()
    with pytest.raises(checks.CheckError, match="^causality: output 0") as caught:
        checks.require(language_model(Convolution(ahead=1)), tokens())
    assert json.loads(metrics_file.read_text()) == {"invalid": str(caught.value)}
    assert pickle.loads(pickle.dumps(caught.value)).findings[0].source == 1
