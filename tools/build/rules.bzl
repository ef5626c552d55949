"""C++ rules with the project's compiler flags."""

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

def ablate_library(name, hot = False, copts = [], deps = [], **kwargs):
    """A cc_library. Only `hot` ones are fully optimised: the rest builds faster at -O1."""
    attributes = _attributes(([] if hot else ["-O1"]) + copts, deps, kwargs.get("testonly"))
    native.cc_library(name = name, **(attributes | {"linkstatic": True} | kwargs))

def ablate_binary(name, copts = [], deps = [], **kwargs):
    """A cc_binary."""
    attributes = _attributes(["-O1"] + copts, deps, kwargs.get("testonly"))
    native.cc_binary(name = name, **(attributes | kwargs))

def ablate_test(name, deps = [], copts = [], **kwargs):
    """A GoogleTest program. Its own code is not optimised, which halves its build time."""
    attributes = _attributes(UNOPTIMIZED + copts, deps + [Label("@libraries//:gtest")], True)
    native.cc_test(name = name, **(attributes | kwargs))
