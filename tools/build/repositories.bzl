"""The external repositories: the pinned libraries, and stand-ins that keep Bazel offline."""

def _libraries_impl(ctx):
    prefix = ctx.os.environ.get("ABLATE_LIBRARIES")
    if not prefix:
        fail("Run Bazel as tools/bazel, which installs the pinned compiler and libraries.")
    ctx.symlink(prefix + "/include", "include")
    abseil = sorted([
        "-l" + path.basename[len("lib"):-len(".so")]
        for path in ctx.path(prefix + "/lib").readdir()
        if path.basename.startswith("libabsl_") and path.basename.endswith(".so")
    ])
    ctx.template("BUILD.bazel", ctx.attr._build_file, {
        "\"%{abseil}\"": ", ".join([repr(flag) for flag in abseil]),
        "%{prefix}": prefix,
    })

_libraries = repository_rule(
    implementation = _libraries_impl,
    environ = ["ABLATE_LIBRARIES"],
    attrs = {"_build_file": attr.label(default = Label(":libraries.BUILD"))},
)

def _stand_in_impl(ctx):
    for path, content in ctx.attr.files.items():
        ctx.file(path, content)

_stand_in = repository_rule(implementation = _stand_in_impl, attrs = {"files": attr.string_dict()})

def _forward_to_native(rules):
    return "".join(["def %s(**kwargs):\n    native.%s(**kwargs)\n" % (r, r) for r in rules])

def ablate_repositories():
    """Declares @libraries, and the three rule sets that Bazel would otherwise download."""
    _libraries(name = "libraries")
    _stand_in(name = "rules_cc", files = {
        "cc/BUILD": "",
        "cc/defs.bzl": _forward_to_native(
            ["cc_library", "cc_binary", "cc_toolchain", "cc_toolchain_suite"],
        ),
    })
    _stand_in(name = "rules_python", files = {
        "python/BUILD": "",
        "python/defs.bzl": _forward_to_native(["py_library", "py_binary", "py_test"]),
    })
    _stand_in(name = "bazel_skylib", files = {
        "BUILD": "",
        "bzl_library.bzl": "def bzl_library(name, **kwargs):\n    native.filegroup(name = name)\n",
    })
