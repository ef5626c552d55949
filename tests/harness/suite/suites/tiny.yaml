summary: A fake.
cost: Nothing.
variants: [rope]
tasks: [recall]
