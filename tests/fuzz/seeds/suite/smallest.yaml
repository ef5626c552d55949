tasks: [recall]
