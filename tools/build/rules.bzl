"""C++ rules with the project's compiler flags."""

_WARNINGS = ["-Wall", "-Wextra", "-Werror", "-Wno-missing-field-initializers"]

def ablate_library(name, hot = False, copts = [], **kwargs):
    """A cc_library. Only `hot` ones are fully optimised: the rest builds faster at -O1."""
    native.cc_library(
        name = name,
        copts = _WARNINGS + ([] if hot else ["-O1"]) + copts,
        **({"linkstatic": True} | kwargs)
    )

def ablate_binary(name, copts = [], **kwargs):
    """A cc_binary."""
    native.cc_binary(name = name, copts = _WARNINGS + ["-O1"] + copts, **kwargs)

def ablate_test(name, deps = [], copts = [], **kwargs):
    """A GoogleTest program. Its own code is not optimised, which halves its build time."""
    native.cc_test(
        name = name,
        copts = _WARNINGS + ["-O0", "-U_FORTIFY_SOURCE"] + copts,
        deps = deps + [Label("@libraries//:gtest")],
        **kwargs
    )
