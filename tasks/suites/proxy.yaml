# docs/outlook.md says what each task is for, and how the panel was chosen.
name: proxy
summary: A panel of small runs that says whether a change is likely to hold at scale. No download.
cost: about 4 minutes on 2 cores for one idea
variants: [swiglu]
seeds: auto
max_seeds: 5
max_tuning_seeds: 1
outlook: {gain: [17, 19], loss: [30, 33], nothing: [10, 16]}
model: {architecture: decoder, heads: 2}
training: {final_rate: 0, shards: 1, precision: auto}
# Copying appears suddenly, so one tuning seed cannot tell two near rates apart. A grid still grows
# where its edge is best.
x-rates: &rates [4e-3, 1.2e-2, 3.6e-2]
x-text: &text {kind: language_model, tokenizer: sentencepiece, vocabulary: 512, held_out_bytes: 262144}
tasks:
  - &prose
    <<: *text
    name: prose
    data: austen
    length: 128
    model: {layers: 4, width: 48}
    training: {steps: 1100, batch: 8, learning_rate: *rates}
  # Only a row that adds parameters trains here. The others share their runs with prose.
  - {<<: *prose, name: matched, match: added}
  # Every row gets a view of its nearest tokens, so that none wins by supplying one.
  - <<: *text
    name: code
    data: python
    length: 256
    model: {layers: 2, width: 64, block: {canon: true}, position: {kind: relative_bias, scaled: false}}
    training: {steps: 1200, batch: 5, learning_rate: *rates}
  # With that help, whatever can look a token up by its content learns this at once.
  - kind: recall
    vocabulary: 128
    pairs: 8
    length: 24
    held_out: 512
    margin: 0.05
    model: {layers: 2, width: 48, block: {canon: true}, hooks: {smear: smear}}
    training: {steps: 700, batch: 24}
  - kind: language_model
    name: deep
    data: austen
    tokenizer: characters
    length: 32
    margin: 0.1
    model: {layers: 16, width: 32}
    training: {steps: 300, batch: 12}
