# The baseline is the fixed sinusoid, so each of the usual claims about it is one row's difference.
name: positions
summary: Every position scheme on order-sensitive tasks and text, within and beyond the training length.
cost: under 25 minutes on 2 cores, and 1 MB of downloads
baseline: sinusoidal
variants:
  - learned_position
  - no_position
  - sinusoidal_scalar
  - sinusoidal_multiplied
  - vanilla  # a relative bias that the layers share
  - relative_bias_per_layer
  - shaw
  - rope
  - alibi
  # LayerNorm removes a signal that is the same in every channel. RMSNorm does not.
  - no_position+rmsnorm
  - sinusoidal_scalar+rmsnorm
seeds: 5
model: {architecture: decoder, layers: 2, width: 64, heads: 4, ffn_width: 256}
training: {steps: 1000, batch: 32, learning_rate: 3e-3}
tasks:
  - name: shakespeare
    kind: language_model
    data: tinyshakespeare
    tokenizer: characters
    length: 32
    test_length: 64
    training: {learning_rate: 1e-2}
  - {kind: copy, length: 8, test_length: 12}
  - {kind: reverse, length: 8, test_length: 12}
  # No causal mask gives the order away here, so without positions the model is blind to it.
  - name: reverse_by_encoder
    kind: reverse
    length: 8
    test_length: 8
    model: {architecture: encoder}
    training: {steps: 600}
    probes: [shuffle]
