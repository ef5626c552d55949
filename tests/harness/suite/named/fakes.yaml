rope: {summary: Rotates., paper: Su 2021, model: {position: rope}}
alibi: {model: {position: alibi}}
vanilla:
  default: true
  model: {embedding: plain, position: plain, norm: plain, residual: plain, mixer: attention,
          cross_attention: plain, feed_forward: plain, activation: plain, block: plain,
          stack: plain, output: plain, init: plain}
llama:
  preset: true
  model: {position: rope, norm: rms, mixer: {kind: attention, kv_heads: 2, bias: false},
          ffn_width: x1/2}
gpt: {preset: true, model: {position: plain, mixer: attention}}
gqa: {model: {mixer: {kv_heads: 2}}}
qk_norm: {model: {mixer: {qk_norm: true}}}
conv: {model: {mixer: conv}}
gated: {model: {feed_forward: gated}}
deeper: {model: {layers: x2, heads: x1/2, ffn_width: x1/2}}
shallower: {model: {layers: x2/3, heads: x3/2, ffn_width: x3/2}}
switch: {model: {by_layer: [{layers: every 2, feed_forward: {kind: switch, experts: 4}}]}}
gated_last: {model: {by_layer: [{layers: -1, side: decoder, feed_forward: gated}]}}
local_first: {model: {by_layer: [{layers: first 1, mixer: {qk_norm: true}}]}}
bare: {extends: rope+gqa, model: {final_norm: false, mixer: {kv_heads: 1}}, training: {clip: 0}}
