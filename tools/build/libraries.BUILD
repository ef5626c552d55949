# The BUILD file of @libraries. Headers reach the compiler through its own prefix, whose name
# changes with any pinned version.

package(default_visibility = ["//visibility:public"])

KERNELS_ONLY = [
    "highway",
    "onednn",
]

KERNELS = ["@ablate//harness/kernels:__subpackages__"]

cc_library(
    name = "prefix",
    linkopts = [
        "-L%{prefix}/lib",
        "-Wl,-rpath,%{prefix}/lib",
        "-pthread",
    ],
)

[
    cc_library(
        name = name,
        linkopts = ["-Wl,--push-state,--as-needed"] + flags + ["-Wl,--pop-state"],
        visibility = KERNELS if name in KERNELS_ONLY else None,
        deps = [":prefix"],
    )
    for name, flags in {
        "abseil": ["%{abseil}"],
        "benchmark": ["-lbenchmark"],
        "boost": [],
        "cli11": [],
        "curl": ["-lcurl"],
        "eigen": [],
        "gtest": [
            "-lgmock_main",
            "-lgmock",
            "-lgtest",
        ],
        "highway": ["-lhwy"],
        "icu": [
            "-licui18n",
            "-licuuc",
        ],
        "indicators": [],
        "json": [],
        "onednn": ["-ldnnl"],
        "openmp": ["-lgomp"],
        "openssl": ["-lcrypto"],
        "rapidcheck": ["-lrapidcheck"],
        "sentencepiece": [
            "-lsentencepiece_train",
            "-lsentencepiece",
        ],
        "yaml_cpp": ["-lyaml-cpp"],
        "zlib": ["-lz"],
    }.items()
]

filegroup(
    name = "abseil_headers",
    srcs = glob(["include/absl/**/*.h"]),
)
