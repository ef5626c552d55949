"""Libraries of components and task kinds, and the program that links them."""

load(":rules.bzl", "ablate_binary", "ablate_library")
load(":unity.bzl", "UnityInfo")

_SourcesInfo = provider(
    "The C++ of a library and its dependencies, short of the engine.",
    fields = ["files"],
)

def _is_engine(label):
    # Changes to the engine are tracked by a hash of its own.
    ours = label.workspace_name == Label("//base").workspace_name
    return ours and label.package.split("/")[0] in ["base", "harness"]

def _sources_of(files, deps):
    return depset(
        [file for file in files if file.is_source],
        transitive = [dep[_SourcesInfo].files for dep in deps if _SourcesInfo in dep],
    )

def _sources_aspect_impl(target, ctx):
    if _is_engine(target.label):
        return []
    files = []
    for name in ["srcs", "hdrs", "textual_hdrs"]:
        files += getattr(ctx.rule.files, name, [])
    for source in getattr(ctx.rule.attr, "srcs", []):
        if UnityInfo in source:
            files += source[UnityInfo].sources
    deps = getattr(ctx.rule.attr, "deps", []) + getattr(ctx.rule.attr, "implementation_deps", [])
    return [_SourcesInfo(files = _sources_of(files, deps))]

_sources_aspect = aspect(
    implementation = _sources_aspect_impl,
    attr_aspects = ["deps", "implementation_deps"],
)

_WRITE_TABLE = """
set -euo pipefail
{
  echo '#include "harness/provenance/provenance.h"'
  echo 'static const bool kAdded = true'
  "${@:2}" | sed -E 's/(.*) (.*)/    \\&\\& ablate::AddSourceHash("\\1", "\\2")/'
  echo ';'
} >"$1"
"""

def _source_hashes_impl(ctx):
    table = ctx.actions.declare_file(ctx.label.name + ".cc")
    sources = [file for file in ctx.files.srcs if file.extension == "cc"]
    if sources:
        files = _sources_of(ctx.files.srcs, ctx.attr.deps)
        arguments = ctx.actions.args().add(table).add(ctx.file._hash_sources)
        ctx.actions.run_shell(
            inputs = depset(sources + [ctx.file._hash_sources], transitive = [files]),
            outputs = [table],
            command = _WRITE_TABLE,
            arguments = [arguments.add_all(sources).add("--").add_all(files)],
            mnemonic = "HashSources",
            use_default_shell_env = True,
        )
    else:
        ctx.actions.write(table, "")
    return [DefaultInfo(files = depset([table]))]

_source_hashes = rule(
    implementation = _source_hashes_impl,
    attrs = {
        "deps": attr.label_list(aspects = [_sources_aspect]),
        "srcs": attr.label_list(allow_files = True),
        "_hash_sources": attr.label(default = Label(":hash_sources"), allow_single_file = True),
    },
)

def ablate_plugins(name, srcs, hdrs = [], deps = [], hot = False, **kwargs):
    """A library whose files register components or task kinds, with a SourceHash for each file.

    Args:
      name: the library's name.
      srcs: as for cc_library.
      hdrs: as for cc_library.
      deps: as for cc_library. Helpers in them count towards the hashes of the files that use them.
      hot: whether to optimise fully.
      **kwargs: as for cc_library.
    """
    _source_hashes(
        name = name + "_hashes",
        srcs = srcs + hdrs,
        deps = deps,
        testonly = kwargs.get("testonly"),
    )
    ablate_library(
        name = name,
        srcs = srcs + [name + "_hashes"],
        hdrs = hdrs,
        deps = deps + [Label(":source_hash_table")],
        hot = hot,
        alwayslink = True,
        **kwargs
    )

def ablate_program(name, plugins = [], **kwargs):
    """The `ablate` command, with `plugins` besides the built-in variants and tasks."""
    ablate_binary(name = name, deps = [Label("//:builtins")] + plugins, **kwargs)
