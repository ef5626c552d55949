name: controls
summary: Twenty copies of the baseline that should get no verdict, and one control that should lose.
cost: about 3 minutes on 1 core
baseline: vanilla
variants:
  # Each sees the baseline's batches from other initial weights, so any "better" or "worse" is false.
  - {name: copy_01, init_seed: 1}
  - {name: copy_02, init_seed: 2}
  - {name: copy_03, init_seed: 3}
  - {name: copy_04, init_seed: 4}
  - {name: copy_05, init_seed: 5}
  - {name: copy_06, init_seed: 6}
  - {name: copy_07, init_seed: 7}
  - {name: copy_08, init_seed: 8}
  - {name: copy_09, init_seed: 9}
  - {name: copy_10, init_seed: 10}
  - {name: copy_11, init_seed: 11}
  - {name: copy_12, init_seed: 12}
  - {name: copy_13, init_seed: 13}
  - {name: copy_14, init_seed: 14}
  - {name: copy_15, init_seed: 15}
  - {name: copy_16, init_seed: 16}
  - {name: copy_17, init_seed: 17}
  - {name: copy_18, init_seed: 18}
  - {name: copy_19, init_seed: 19}
  - {name: copy_20, init_seed: 20}
  - name: known_bad
    summary: The baseline at a hundredth of its learning rate.
    training: {learning_rate: 1e-4}
model: {architecture: decoder, layers: 2, width: 32, heads: 2, ffn_width: 128}
training: {steps: 600, batch: 16, learning_rate: 1e-2}
tasks:
  - kind: language_model
    data: abseil  # C++ headers, compiled in
    special_tokens: false
    length: 32
    held_out_bytes: 32768
