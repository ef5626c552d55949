# Formulas that reach what the manual's do not.
variants:
  - name: every_hook
    model:
      hooks:
        all:
          kind: formula
          parameters: {w: [width, heads], type: {shape: [head_width], init: "normal(1, 0.1)"}}
          queries: norm(q) * type
          keys: k + 0.1 * shift(k)
          values: activation(v) * mask[..., None] + v * cos(positions)[:, None, None]
          scores: scores - 0.1 * abs(distance) / (layer + 1)
          output: o * sigmoid(x @ w)[..., None]
  - name: own_mixer
    model:
      mixer:
        kind: formula
        parameters:
          qkv: [3 * width, width]
          kernel: {shape: [3, width], init: "uniform(0, 0.5)", role: other}
          out: [width, width]
        forward: |
          q, k, v = linear(causal_conv(x, kernel), qkv).chunk(3, dim=-1)
          near = attention(q, k, v, window=5)
          heads_first = q.view(batch, length, heads, -1).transpose(1, 2)
          far = F.scaled_dot_product_attention(heads_first, heads_first, heads_first, is_causal=causal)
          return dropout(near + far.transpose(1, 2).reshape(batch, length, width), 0.2) @ out
  - name: differences
    model:
      feed_forward:
        kind: formula
        parameters: {w: [width, width]}
        forward: |
          torch = x[:, 2:] - x[:, :-2]
          context = F.pad(torch, (0, 0, 2, 0))
          F = cumsum(context, 1) / arange(1, length + 1)[:, None]
          return F @ w
  - name: two_branches
    model:
      residual:
        kind: formula
        constants: {share: 0.25}
        forward: |
          α = 1 / sqrt(layer + 1)
          half = x + share * branch(norm(x))
          return half + α * branch(norm(half))
  - name: waves
    model:
      position:
        kind: formula
        parameters: {table: [max_length, width], slope: {shape: [heads, 1], init: 0.2}}
        forward: x + table[:length] * mask
        bias: where(distance % 3 ** head == 0, 0, -slope * log2(abs(distance) + 1))
  - name: waves_in_mup
    model:
      parametrization: mup
      base_width: 16
      base_layers: 1
      residual: {kind: formula, forward: x + tanh(branch(norm(x)))}
      activation: {kind: formula, forward: "x * (x > x.mean(-1, keepdim=True))"}
