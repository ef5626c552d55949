# Rates are relative to the suite's, so a grid of rates moves with them and is still tuned.
# `auto` is the paper's beta, lowered in a short run, and never the suite's, which is meant for AdamW.
muon:
  summary: Hidden matrices step along their orthogonalized momentum.
  paper: Jordan et al. 2024; scaled as in Liu et al. 2025, arXiv 2502.16982
  training: {optimizer: muon, learning_rate: x1, weight_decay: x1}

soap:
  summary: Adam, in the eigenbasis of each matrix's gradients.
  paper: Vyas et al. 2024, arXiv 2409.11321
  training: {optimizer: soap, learning_rate: x1, weight_decay: x1, beta1: auto, beta2: auto}

lion:
  summary: Each weight steps by the sign of its momentum.
  paper: Chen et al. 2023, arXiv 2302.06675
  training: {optimizer: lion, learning_rate: x1/3, weight_decay: x3, beta1: auto, beta2: auto}

schedule_free:
  summary: A running average of the weights takes the place of the rate's decay.
  paper: Defazio et al. 2024, arXiv 2405.15682
  training:
    optimizer: schedule_free
    schedule: constant
    learning_rate: x2
    weight_decay: x1
    beta1: auto
    beta2: auto

cautious_decay:
  summary: Weight decay spares the weights that a step moves away from zero.
  paper: Chen et al. 2025, arXiv 2510.12402
  training: {cautious_decay: true}

# The paper's rate falls exponentially, in the last tenth; this is the form of Hägele et al. 2024.
wsd:
  summary: The rate stays at its peak, and falls linearly in the last fifth of the steps.
  paper: Hu et al. 2024, arXiv 2404.06395
  training: {schedule: wsd}
