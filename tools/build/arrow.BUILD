# The BUILD file of @arrow.

cc_library(
    name = "parquet",
    hdrs = glob(["include/**/*.h"]),
    includes = ["include"],
    linkopts = [
        "%{prefix}/lib/libparquet.so",
        "%{prefix}/lib/libarrow.so",
        "-Wl,-rpath,%{prefix}/lib",
        "-pthread",
    ],
    visibility = ["@ablate//tasks/data/formats/parquet:__pkg__"],
)
