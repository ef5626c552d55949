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

def _install(ctx, name):
    packages = ctx.path(Label("//tools/toolchain:%s.txt" % name))
    ctx.watch(packages)
    result = ctx.execute([packages.dirname.get_child("prefix"), name], timeout = 3600)
    if result.return_code:
        fail(result.stderr)
    return result.stdout.strip()

def _package_files_impl(ctx):
    prefix = _install(ctx, ctx.attr.packages)
    for name, path in ctx.attr.files.items():
        ctx.symlink(prefix + "/" + path, name)
    ctx.file("BUILD.bazel", "".join([
        "filegroup(name = %r, srcs = glob(%r, exclude = ['**/_*']), visibility = ['//visibility:public'])\n" % (name, globs.split(" "))
        for name, globs in ctx.attr.groups.items()
    ]))

_package_files = repository_rule(
    doc = "Files from tools/toolchain/PACKAGES.txt, which is installed when first needed.",
    implementation = _package_files_impl,
    environ = ["ABLATE_LIBRARIES"],
    attrs = {
        "files": attr.string_dict(doc = "Name in the repository -> path in the prefix."),
        "groups": attr.string_dict(doc = "Name of a filegroup -> its globs. Names that start with _ are left out."),
        "packages": attr.string(),
    },
)

def _arrow_impl(ctx):
    prefix = _install(ctx, "arrow")
    for folder in ["arrow", "parquet"]:
        ctx.symlink("%s/include/%s" % (prefix, folder), "include/" + folder)
    ctx.template("BUILD.bazel", ctx.attr._build_file, {"%{prefix}": prefix})

_arrow = repository_rule(
    doc = "Arrow and Parquet, in a prefix of their own: only the Parquet reader depends on them.",
    implementation = _arrow_impl,
    environ = ["ABLATE_LIBRARIES"],
    attrs = {"_build_file": attr.label(default = Label(":arrow.BUILD"))},
)

def _stand_in_impl(ctx):
    for path, content in ctx.attr.files.items():
        ctx.file(path, content)

_stand_in = repository_rule(implementation = _stand_in_impl, attrs = {"files": attr.string_dict()})

def _forward_to_native(rules):
    return "".join(["def %s(**kwargs):\n    native.%s(**kwargs)\n" % (r, r) for r in rules])

def ablate_repositories():
    """Declares the pinned packages, and the three rule sets that Bazel would otherwise download."""
    _libraries(name = "libraries")
    _arrow(name = "arrow")
    _package_files(
        name = "patchelf",
        packages = "patchelf",
        files = {"bin/patchelf": "bin/patchelf"},
        groups = {"patchelf": "bin/patchelf"},
    )
    licenses = "licenses/r-janeaustenr-1.0.0-r45hc72bb7e_4/"
    _package_files(
        name = "austen",
        packages = "austen",
        files = {
            "austen/novels.rdb": "lib/R/library/janeaustenr/data/Rdata.rdb",
            "licenses/janeaustenr-holder.txt": "lib/R/library/janeaustenr/LICENSE",
            "licenses/janeaustenr.txt": licenses + "LICENSE0.txt",
        },
        groups = {"licenses": "licenses/*", "novels": "austen/*"},
    )
    _package_files(
        name = "python_library",
        packages = "python_library",
        files = {
            "licenses/python.txt": "lib/python3.10/LICENSE.txt",
            "python_library": "lib/python3.10",
        },
        groups = {
            "licenses": "licenses/*",
            # The modules that start with an underscore include one that names the prefix.
            "modules": "python_library/*.py python_library/asyncio/*.py python_library/email/*.py python_library/logging/*.py python_library/multiprocessing/*.py python_library/unittest/*.py",
        },
    )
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
