# Each formula, and after it the built-in variant that it should match in value and in speed.
model: {feed_forward: {bias: false}}
variants:
  - name: formula_gelu
    model:
      activation:
        kind: formula
        forward: 0.5 * x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x ** 3)))
  - gelu

  - name: formula_rmsnorm
    model:
      norm:
        kind: formula
        parameters: {gain: {shape: [width], init: 1}}
        forward: x * rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * gain
  - rmsnorm

  - name: formula_swiglu
    model:
      feed_forward:
        kind: formula
        parameters:
          gate: [width, round(ffn_width * 2 / 3)]
          up: [width, round(ffn_width * 2 / 3)]
          down: [round(ffn_width * 2 / 3), width]
        forward: dropout(silu(x @ gate) * (x @ up)) @ down
  - swiglu

  - name: formula_layer_scale
    model:
      residual:
        kind: formula
        parameters: {alpha: {shape: [width], init: 0.1}}
        forward: x + alpha * branch(norm(x))
  - name: built_in_layer_scale
    model: {residual: {kind: scaled, alpha: 0.1, per_channel: true}}

  - name: formula_alibi
    model:
      position:
        kind: formula
        bias: -2 ** (-8 * (head + 1) / heads) * abs(distance)
  - alibi

  - name: formula_qk_norm
    model:
      hooks:
        qk_norm:
          kind: formula
          parameters:
            query_gain: {shape: [head_width], init: 1}
            key_gain: {shape: [head_width], init: 1}
          queries: q * rsqrt(q.pow(2).mean(-1, keepdim=True) + 1e-6) * query_gain
          keys: k * rsqrt(k.pow(2).mean(-1, keepdim=True) + 1e-6) * key_gain
  - name: built_in_qk_norm
    model: {mixer: {qk_norm: true}}

  - name: formula_gate
    model:
      hooks:
        gate:
          kind: formula
          parameters: {gate: [width, heads * head_width]}
          output: o * sigmoid(x @ gate).view_as(o)
  - gated_attention

  - name: formula_rope
    model:
      position:
        kind: formula
        rotate: |
          angle = positions[:, None, None] * 10000 ** (-arange(0, head_width, 2) / head_width)
          even, odd = x[..., ::2], x[..., 1::2]
          turned = [even * cos(angle) - odd * sin(angle), even * sin(angle) + odd * cos(angle)]
          return stack(turned, dim=-1).flatten(-2)
  - rope

  - name: formula_attention
    model:
      mixer:
        kind: formula
        parameters:
          query: [width, heads * head_width]
          key: [width, heads * head_width]
          value: [width, heads * head_width]
          out: [heads * head_width, width]
        forward: attention(x @ query, x @ key, x @ value) @ out
  - name: built_in_attention
    model: {mixer: attention}

  - name: formula_soft_cap
    model: {hooks: {cap: {kind: formula, scores: 2 * tanh(scores / 2)}}}
  - name: built_in_soft_cap
    model: {mixer: {soft_cap: 2}}
tasks: [recall]
