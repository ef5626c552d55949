"""The ops of harness/ops that take more than one expression in PyTorch.

An exported model gets a copy of those that it calls. So two empty lines part them, each comes after
those that it uses, and an op's parameters are its recorded operands, in order.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Context:
    """What one forward pass knows beyond its tensors. Components leave values here for others."""

    def __init__(self, model: nn.Module, device: torch.device, progress: float | Tensor = 0.0):
        self.model = model
        known = isinstance(progress, Tensor)
        self.progress = progress if known else torch.full((), progress, device=device)
        self.auxiliary_losses: list[Tensor] = []


def checked_lengths(rows: Tensor, lengths: Tensor | None, most: int) -> Tensor:
    batch, length = rows.shape[:2]
    if length > most:
        raise ValueError(f"this model takes at most {most} positions, not {length}")
    return torch.full((batch,), length, device=rows.device) if lengths is None else lengths


def parameters_named(model: nn.Module, names: list[str]) -> list[nn.Parameter]:
    """In a name, * stands for any layer."""
    return [
        parameter
        for name, parameter in model.named_parameters()
        if name in names or ".".join("*" if p.isdigit() else p for p in name.split(".")) in names
    ]


def linear(weight: Tensor, bias: Tensor | None = None) -> nn.Linear:
    """A layer that starts with this weight [out, in] and bias."""
    layer = nn.Linear(weight.shape[1], weight.shape[0], bias is not None, device="meta")
    layer.weight = nn.Parameter(weight)
    if bias is not None:
        layer.bias = nn.Parameter(bias)
    return layer


def padded_slice(x: Tensor, axis: int, begin: int, count: int) -> Tensor:
    """Places begin to begin + count along an axis. Those outside x read zero."""
    before, after = max(0, -begin), max(0, begin + count - x.shape[axis])
    later_axes = x.dim() - 1 - axis % x.dim()
    return F.pad(x, (0, 0) * later_axes + (before, after)).narrow(axis, begin + before, count)


def stride(x: Tensor, axis: int, first: int, step: int, count: int) -> Tensor:
    return x.index_select(axis, first + step * torch.arange(count, device=x.device))


def lengthen(x: Tensor, length: int) -> Tensor:
    """x with its last position repeated, if it has fewer than `length`."""
    return torch.cat([x] + [x[:, -1:]] * (length - x.shape[1]), 1) if x.shape[1] < length else x


def length_mask(lengths: Tensor, length: int, offset: int = 0) -> Tensor:
    """[batch, length, 1]: 1 at tokens and 0 at padding."""
    places = torch.arange(offset, offset + length, device=lengths.device)
    return (places < lengths[:, None]).float()[..., None]


def gather_rows(table: Tensor, ids: Tensor) -> Tensor:
    """A negative id reads zeros."""
    return torch.where(ids[..., None] >= 0, F.embedding(ids.clamp(min=0), table), 0)


def pick(x: Tensor, ids: Tensor) -> Tensor:
    """From each row's own columns. A negative id reads zero."""
    return torch.where(ids >= 0, x.gather(-1, ids.clamp(min=0)), 0)


def weighted_rows(table: Tensor, ids: Tensor, weights: Tensor) -> Tensor:
    return (gather_rows(table, ids) * weights[..., None]).sum(-2)


def weighted_sum(terms: list[Tensor], weights: Tensor) -> Tensor:
    total = terms[0] * weights[..., :1]
    for i in range(1, len(terms)):
        total = total + terms[i] * weights[..., i : i + 1]
    return total


def cross_entropy(scores: Tensor, targets: Tensor) -> Tensor:
    """targets [..., 1] to losses of that shape. Where a target is negative they mean nothing."""
    ids = targets.flatten().clamp(min=-1)
    losses = F.cross_entropy(scores.flatten(0, -2).float(), ids, ignore_index=-1, reduction="none")
    return losses.view(targets.shape)


def with_targets_ahead(targets: Tensor, count: int) -> Tensor:
    """[places, 1 + count]: each position's target, then those of the next in its row."""
    return F.pad(targets, (0, count), value=-1).unfold(1, 1 + count, 1).flatten(0, 1)


def sinusoids(
    length: int, width: int, speeds: list[float], centre: float = 0.0, sines_only: bool = False
) -> Tensor:
    """Channels 2m and 2m + 1 of row t hold the sine and the cosine of (t - centre) speeds[m]."""
    places = torch.arange(length, dtype=torch.float64) - centre
    angles = places[:, None] * torch.tensor(speeds, dtype=torch.float64)
    pairs = torch.stack([angles.sin(), angles.sin() if sines_only else angles.cos()], -1)
    return pairs.flatten(1)[:, :width].float()


def rotations(length: int, speeds: list[float]) -> Tensor:
    """[length, 1, pairs, 2]: the cosine and the sine of t speeds[m]."""
    places = torch.arange(length, dtype=torch.float64)
    angles = places[:, None, None] * torch.tensor(speeds, dtype=torch.float64)
    return torch.stack([angles.cos(), angles.sin()], -1).float()


def rotate_pairs(x: Tensor, table: Tensor) -> Tensor:
    """Turns each pair of neighbours (2m, 2m + 1) of x [batch, length, heads, width]."""
    pairs, table = x.float().unflatten(-1, (-1, 2)), table[: x.shape[1]].float()
    if torch.compiler.is_compiling():  # which has no complex numbers
        (a, b), (cos, sin) = pairs.unbind(-1), table.unbind(-1)
        turned = torch.stack([a * cos - b * sin, a * sin + b * cos], -1)
    else:
        as_complex = torch.view_as_complex(pairs.contiguous())
        turned = torch.view_as_real(as_complex * torch.view_as_complex(table))
    return turned.flatten(-2).to(x.dtype)


def attend(q: Tensor, k: Tensor, v: Tensor, scale: float, dropout: float) -> Tensor:
    """Causal attention on [batch, length, heads, width]. k and v may have fewer heads."""
    q, k, v = q.transpose(1, 2), k.transpose(1, 2), v.transpose(1, 2)
    grouped = k.shape[1] != q.shape[1]
    return F.scaled_dot_product_attention(
        q, k, v, dropout_p=dropout, is_causal=True, scale=scale, enable_gqa=grouped
    ).transpose(1, 2)


def score_terms(
    queries: int,
    keys: int,
    device: torch.device,
    lengths: Tensor | None,
    causal: bool,
    window: int,
    bias: Tensor | None,
    levels: Tensor | None,
) -> Tensor:
    """What is added to scores [batch, heads, queries, keys]: minus infinity at hidden keys.

    bias [heads, queries + keys - 1] is by the key's offset from the query, and levels
    [batch, heads, keys] add the query's level less the key's.
    """
    key = torch.arange(keys, device=device)
    ahead = key - torch.arange(queries, device=device)[:, None]
    terms = torch.zeros(1, 1, 1, keys, device=device)
    if bias is not None:
        terms = terms + bias[:, ahead + queries - 1]
    if levels is not None:
        terms = terms + (levels[:, :, :queries, None] - levels[:, :, None, :])
    if lengths is not None:
        padding = key >= lengths[:, None, None, None]
        # A padded query keeps its own key, lest a window leave it none.
        terms = torch.where(padding & (ahead != 0) if window > 0 else padding, -torch.inf, terms)
    if causal:
        terms = torch.where(ahead > 0, -torch.inf, terms)
    if window > 0:
        terms = torch.where(ahead.abs() >= window, -torch.inf, terms)
    return terms


def mask_scores(
    scores: Tensor,
    lengths: Tensor | None = None,
    causal: bool = False,
    window: int = 0,
    bias: Tensor | None = None,
    levels: Tensor | None = None,
) -> Tensor:
    queries, keys = scores.shape[2:]
    terms = score_terms(queries, keys, scores.device, lengths, causal, window, bias, levels)
    return torch.where(terms == -torch.inf, -torch.inf, scores + terms)


def attend_masked(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    scale: float,
    dropout: float,
    soft_cap: float = 0.0,
    sinks: Tensor | None = None,
    lengths: Tensor | None = None,
    causal: bool = False,
    window: int = 0,
    bias: Tensor | None = None,
    levels: Tensor | None = None,
) -> Tensor:
    """Attention on [batch, length, heads, width]. A sink is one more score, with no value."""
    heads, queries, keys = q.shape[2], q.shape[1], k.shape[1]
    q, k, v = q.transpose(1, 2), k.transpose(1, 2), v.transpose(1, 2)
    if k.shape[1] != heads:
        k, v = (x.repeat_interleave(heads // x.shape[1], 1) for x in (k, v))
    terms = score_terms(queries, keys, q.device, lengths, causal, window, bias, levels)
    if sinks is not None:
        k, v = F.pad(k, (0, 0, 0, 1)), F.pad(v, (0, 0, 0, 1))
        last = torch.arange(keys + 1, device=q.device) == keys
        terms = torch.where(last, sinks[:, None, None], F.pad(terms, (0, 1)))
    if soft_cap > 0:  # which the fused kernels lack
        scores = soft_cap * torch.tanh((q @ k.mT).float() * (scale / soft_cap)) + terms
        return (F.dropout(scores.softmax(-1), dropout) @ v).transpose(1, 2)
    return F.scaled_dot_product_attention(
        q, k, v, attn_mask=terms, dropout_p=dropout, scale=scale
    ).transpose(1, 2)


def offset_columns(queries: int, keys: int, offsets: int, shift: int, like: Tensor) -> Tensor:
    """[..., queries, keys]: each key's offset from its query, shifted and clipped."""
    key, query = torch.arange(keys, device=like.device), torch.arange(queries, device=like.device)
    columns = (key - query[:, None] + shift).clamp(0, offsets - 1)
    return columns.expand(*like.shape[:-1], keys)


def spread_over_keys(x: Tensor, keys: int, shift: int) -> Tensor:
    """[..., queries, offsets] to [..., queries, keys]: each key reads its offset's column."""
    return x.gather(-1, offset_columns(x.shape[-2], keys, x.shape[-1], shift, x))


def sum_by_offset(x: Tensor, offsets: int, shift: int) -> Tensor:
    """[..., queries, keys] to [..., queries, offsets]: each offset's column sums its keys."""
    columns = offset_columns(x.shape[-2], x.shape[-1], offsets, shift, x)
    return x.new_zeros(*x.shape[:-1], offsets).scatter_add(-1, columns, x)


def convolve(x: Tensor, kernel: Tensor, first: int, count: int) -> Tensor:
    """y[t, c] = Σ_r kernel[r, c] x[first + t + r, c] along x [batch, length, width]."""
    taps, width = kernel.shape
    padded = padded_slice(x, 1, first, count + taps - 1)
    return F.conv1d(padded.mT, kernel.T[:, None], groups=width).mT


def convolve_dynamically(x: Tensor, kernels: Tensor, first: int) -> Tensor:
    """The same with kernels [batch, count, groups, taps], each for a run of channels."""
    _, count, groups, taps = kernels.shape
    padded = padded_slice(x, 1, first, count + taps - 1).unflatten(-1, (groups, -1))
    terms = [padded[:, tap : tap + count] for tap in range(taps)]
    return weighted_sum(terms, kernels).flatten(-2)


def top_k(x: Tensor, k: int) -> Tensor:
    """The columns of each row's greatest values. Of equal values the earlier wins."""
    return x.sort(dim=-1, descending=True, stable=True).indices[..., :k]


def top_pairs(x: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """The k greatest sums x[..., 0, a] + x[..., 1, b], as a · width + b and as their values."""
    values, columns = x.topk(k)
    sums, best = (values[..., 0, :, None] + values[..., 1, None, :]).flatten(-2).topk(k)
    a, b = columns[..., 0, :].gather(-1, best // k), columns[..., 1, :].gather(-1, best % k)
    return a * x.shape[-1] + b, sums


def admit(choices: Tensor, wanted: Tensor, groups: int, spare: int, per_token: float) -> Tensor:
    """choices [batch, length, k], with -1 where one is not wanted or its group is full.

    Tokens are served in order. A group takes at most spare + ⌊per_token · n⌋ of the first n.
    """
    device = choices.device
    asks = (choices[..., None] == torch.arange(groups, device=device)) & (wanted[..., None] != 0)
    asked = asks.sum(2).cumsum(1)
    tokens = torch.arange(1, choices.shape[1] + 1, device=device, dtype=torch.float64)
    limits = spare + (per_token * tokens + 1e-9).floor().long()
    # load[t] = min(load[t - 1] + asks[t], limits[t]), in closed form.
    loads = asked + (limits[:, None] - asked).cummin(1).values.clamp(max=0)
    served = loads > F.pad(loads, (0, 0, 1, -1))
    return torch.where(served.gather(-1, choices) & (wanted != 0), choices, -1)


def excess_loads(choices: Tensor, lengths: Tensor, groups: int) -> Tensor:
    """[batch, groups]: how often a row's tokens chose each group, less the mean of that."""
    counts = (choices[..., None] == torch.arange(groups, device=choices.device)).sum(2)
    loads = (counts * length_mask(lengths, choices.shape[1])).sum(1)
    return loads - loads.mean(-1, keepdim=True)


def sort_into_groups(choices: Tensor, groups: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Gives choices [..., k] slots in the order of their groups. A negative one gets none.

    Returns each group's size, each choice's slot, and each slot's choice and row, or -1.
    """
    flat = choices.flatten()
    sorted_groups, order = torch.where(flat < 0, groups, flat).sort(stable=True)
    sizes = (flat[:, None] == torch.arange(groups, device=flat.device)).sum(0)
    slots = torch.where(flat < 0, -1, order.argsort()).view(choices.shape)
    sources = torch.where(sorted_groups < groups, order, -1)
    return sizes, slots, sources, sources // choices.shape[-1]


def grouped_matmul(x: Tensor, matrices: Tensor, sizes: Tensor) -> Tensor:
    """Each slot of x [slots, in] by its group's matrix, and zeros in unused slots."""
    counts = sizes.tolist()
    *parts, unused = x.split([*counts, len(x) - sum(counts)])
    products = [part @ matrix for part, matrix in zip(parts, matrices.unbind(), strict=True)]
    return F.pad(torch.cat(products), (0, 0, 0, len(unused)))


def group_cross_entropy(
    x: Tensor, table: Tensor, targets: Tensor, rows: Tensor, sizes: Tensor
) -> Tensor:
    """Cross-entropy over x · tableᵀ for the rows that are in the only group, and 0 for the rest."""
    rows = rows[: int(sizes[0])]
    losses = cross_entropy(F.linear(x[: len(rows)], table), targets[rows])
    return losses.new_zeros(targets.shape).index_copy(0, rows, losses)


def scan_chunk(
    state: Tensor, q: Tensor, k: Tensor, v: Tensor, log_decay: Tensor, beta: Tensor | None
) -> tuple[Tensor, Tensor]:
    """One chunk of gated_scan, on [batch, heads, steps, width]: its readings and its last state."""
    level = log_decay.cumsum(2)
    earlier = torch.ones(k.shape[2], k.shape[2], dtype=torch.bool, device=k.device).tril()
    # What is left at step i of what step j wrote.
    fades = torch.where(earlier[..., None], level[:, :, :, None] - level[:, :, None], -torch.inf)
    fades = fades.exp()

    def meetings(x: Tensor) -> Tensor:
        if fades.shape[-1] == 1:
            return x @ k.mT * fades[..., 0]
        return (x[:, :, :, None] * k[:, :, None] * fades).sum(-1)

    if beta is not None:
        # Each step corrects what those before it wrote, which is a triangular system.
        errors = beta * (v - (k * level.exp()) @ state)
        v = torch.linalg.solve_triangular(
            (beta * meetings(k)).tril(-1), errors, upper=False, unitriangular=True
        )
    y = (q * level.exp()) @ state + meetings(q) @ v
    last = level[:, :, -1:]
    return y, state * last.exp().mT + (k * (last - level).exp()).mT @ v


def reversed_rows(x: Tensor, lengths: Tensor) -> Tensor:
    """x [batch, length, ...] with each row's tokens backwards, and its padding in place."""
    places = torch.arange(x.shape[1], device=x.device)
    order = torch.where(places < lengths[:, None], lengths[:, None] - 1 - places, places)
    return x[torch.arange(len(x), device=x.device)[:, None], order]


def gated_scan(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    scale: float = 1.0,
    log_decay: Tensor | None = None,
    beta: Tensor | None = None,
    backwards_from: Tensor | None = None,
) -> Tensor:
    """Each head has a state S. At each token of [batch, length, heads, width]:

        S = diag(exp(log_decay)) S
        S += k vᵀ or, given beta, S += β k (v - Sᵀ k)ᵀ
        y = scale · Sᵀ q

    k, v and beta may have several steps for each token, and q and k fewer heads than v.
    `backwards_from` has the rows' lengths, if the scan goes from their ends.
    """
    batch, length = q.shape[:2]
    heads, steps = v.shape[2], k.shape[1] // length

    def by_step(x: Tensor, before: int = 0, after: int = 0) -> Tensor:
        x = x.float().unflatten(1, (length, -1))
        x = x if backwards_from is None else reversed_rows(x, backwards_from)
        x = F.pad(x, (0, 0, 0, 0, before, after)).flatten(1, 2).transpose(1, 2)
        return x if x.shape[1] == heads else x.repeat_interleave(heads // x.shape[1], 1)

    log_decay = v.new_zeros(batch, length, heads, 1) if log_decay is None else log_decay
    inputs = [by_step(q * scale, before=steps - 1), by_step(k), by_step(v)]
    inputs.append(by_step(log_decay, after=steps - 1))
    size = 64 if log_decay.shape[-1] == 1 else 16
    chunks = [x.split(size, 2) for x in inputs]
    betas = [None] * len(chunks[0]) if beta is None else by_step(beta[..., None]).split(size, 2)
    state = inputs[0].new_zeros(batch, heads, k.shape[-1], v.shape[-1])
    readings = []
    with torch.autocast(q.device.type, enabled=False):
        for chunk in zip(*chunks, betas, strict=True):
            reading, state = scan_chunk(state, *chunk)
            readings.append(reading)
    y = torch.cat(readings, 2)[:, :, steps - 1 :: steps].transpose(1, 2)
    return y if backwards_from is None else reversed_rows(y, backwards_from)


def selective_chunk(
    state: Tensor, a: Tensor, u: Tensor, delta: Tensor, b: Tensor, c: Tensor
) -> tuple[Tensor, Tensor]:
    """One chunk of selective_scan, by doubling: its readings and its last state."""
    kept = (delta[:, :, None] * a).exp()  # [batch, steps, states, channels]
    h = (delta * u)[:, :, None] * b[..., None]
    reach = 1
    while reach < u.shape[1]:
        back = (0, 0, 0, 0, reach, -reach)
        h, kept = h + kept * F.pad(h, back), kept * F.pad(kept, back, value=1.0)
        reach *= 2
    h = h + kept * state[:, None]
    return (h * c[..., None]).sum(2), h[:, -1]


def selective_scan(
    u: Tensor, delta: Tensor, a: Tensor, b: Tensor, c: Tensor, backwards_from: Tensor | None = None
) -> Tensor:
    """Mamba's recurrence: h = exp(Δ a) h + Δ u b for each channel and state, and y = Σ c h.

    Only each chunk's first state is kept for the gradient.
    """
    from torch.utils.checkpoint import checkpoint

    inputs = [x.float() for x in (u, delta, b, c)]
    if backwards_from is not None:
        inputs = [reversed_rows(x, backwards_from) for x in inputs]
    state = inputs[0].new_zeros(len(u), *a.shape)
    readings = []
    for chunk in zip(*(x.split(32, 1) for x in inputs), strict=True):
        reading, state = checkpoint(selective_chunk, state, a, *chunk, use_reentrant=False)
        readings.append(reading)
    y = torch.cat(readings, 1)
    return y if backwards_from is None else reversed_rows(y, backwards_from)
