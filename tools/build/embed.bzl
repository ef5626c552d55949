"""Compiles files into a program, which reads them through base/embedded.h."""

load(":rules.bzl", "ablate_library")

_DATA = """
asm(".pushsection .rodata\\n"
    "embedded_{index}_begin: .incbin \\"{source}\\"\\n"
    "embedded_{index}_end: .popsection");
extern "C" __attribute__((visibility("hidden"))) const char embedded_{index}_begin[],
    embedded_{index}_end[];
"""

_ENTRY = """    {{"{path}", {{embedded_{index}_begin, embedded_{index}_end}}, {built_in}}},\n"""

_SOURCE = """#include "base/embedded.h"
{data}
static const ablate::EmbeddedFile kFiles[] = {{
{entries}}};
static const bool kAdded = ablate::AddEmbeddedFiles(kFiles);
"""

def _embedded_path(file):
    path = file.short_path.removeprefix("../%s/" % file.owner.workspace_name)
    return path.removeprefix("include/")

def _is_built_in(file):
    ours = file.owner.workspace_name == Label("//base").workspace_name
    return "true" if ours and file.owner.package.split("/")[0] in ["tasks", "variants"] else "false"

def _embedding_source_impl(ctx):
    files = enumerate(ctx.files.srcs)
    source = ctx.actions.declare_file(ctx.label.name + ".cc")
    ctx.actions.write(source, _SOURCE.format(
        data = "".join([_DATA.format(index = i, source = f.path) for i, f in files]),
        entries = "".join([_ENTRY.format(index = i, path = _embedded_path(f), built_in = _is_built_in(f)) for i, f in files]),
    ) if files else "")
    return [DefaultInfo(files = depset([source]))]

_embedding_source = rule(
    implementation = _embedding_source_impl,
    attrs = {"srcs": attr.label_list(allow_files = True)},
)

def embedded_files(name, srcs, **kwargs):
    """A library that embeds `srcs` in whatever links it.

    Args:
      name: the library's name.
      srcs: files, each known by its path in its workspace, less a leading `include/`.
      **kwargs: as for cc_library.
    """
    _embedding_source(name = name + "_source", srcs = srcs, testonly = kwargs.get("testonly"))
    ablate_library(
        name = name,
        srcs = [name + "_source"],
        additional_compiler_inputs = srcs,
        deps = [Label("//base")],
        alwayslink = True,
        **kwargs
    )
