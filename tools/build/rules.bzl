"""C++ rules with the project's compiler flags."""

load(":unity.bzl", "unity_source")

_WARNINGS = ["-Wall", "-Wextra", "-Werror", "-Wno-missing-field-initializers"]

UNOPTIMIZED = ["-O0", "-U_FORTIFY_SOURCE"]

def _attributes(copts, deps, testonly):
    # A precompiled header serves only files that are compiled much as it was.
    if "-fopenmp" in copts or ("-O0" in copts and not testonly):
        return {"copts": _WARNINGS + copts, "deps": deps}
    prelude = Label(":test_prelude" if "-O0" in copts else ":prelude" if "-O1" in copts else ":hot_prelude")
    return {
        "copts": _WARNINGS + copts + ["-include", "$(execpath %s)" % prelude],
        "deps": deps + [prelude],
    }

def _is_ours():
    return native.package_relative_label(":BUILD").workspace_name == Label("//base").workspace_name

def ablate_library(name, srcs = [], hot = False, unity = True, copts = [], deps = [], **kwargs):
    """A cc_library.

    Args:
      name: the library's name.
      srcs: as for cc_library.
      hot: whether to optimise fully. The rest builds faster at -O1.
      unity: whether to compile the files as one. Those of another workspace never are.
      copts: as for cc_library.
      deps: as for cc_library.
      **kwargs: as for cc_library.
    """
    testonly = kwargs.get("testonly")
    if unity and _is_ours() and len(srcs) > 1:
        headers = [file for file in srcs if file.endswith(".h")]
        sources = [file for file in srcs if file not in headers]
        unity_source(name = name + "_unity", srcs = sources, testonly = testonly)
        srcs = headers + [name + "_unity"]
    attributes = _attributes(([] if hot else ["-O1"]) + copts, deps, testonly)
    native.cc_library(name = name, srcs = srcs, **(attributes | {"linkstatic": True} | kwargs))

def ablate_binary(name, copts = [], deps = [], **kwargs):
    """A cc_binary."""
    attributes = _attributes(["-O1"] + copts, deps, kwargs.get("testonly"))
    native.cc_binary(name = name, **(attributes | kwargs))

def ablate_test(name, deps = [], copts = [], **kwargs):
    """A GoogleTest program. Its own code is not optimised, which halves its build time."""
    attributes = _attributes(UNOPTIMIZED + copts, deps + [Label("@libraries//:gtest")], True)
    native.cc_test(name = name, **(attributes | kwargs))
