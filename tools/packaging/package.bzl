"""Turns a program into an archive that runs wherever it is unpacked."""

def ablate_package(name, program):
    """Builds ablate.tar.gz.

    Args:
      name: the target's name.
      program: an `ablate_program`.
    """
    archive = Label(":archive")
    patchelf = Label("@patchelf")
    parquet = Label("//tasks/data/formats/parquet:ablate-parquet")
    licenses = [Label("//:LICENSE"), Label("@austen//:licenses"), Label("@python_library//:licenses")]
    inputs = [patchelf, Label(":icu_data"), program, parquet] + licenses
    native.genrule(
        name = name,
        srcs = [archive] + inputs,
        outs = ["ablate.tar.gz"],
        cmd = "$(location %s) $@ " % archive + " ".join(["$(locations %s)" % i for i in inputs]),
        tags = ["manual"],
    )
