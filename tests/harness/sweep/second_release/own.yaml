seeds: 2
variants: [{name: idea, settings: {gain: 0.5}}]
tasks: [{kind: external, sources: own_trainer.sh}]
