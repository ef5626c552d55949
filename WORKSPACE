workspace(name = "ablate")

load("//tools/build:repositories.bzl", "ablate_repositories")

ablate_repositories()
