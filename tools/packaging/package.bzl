"""Turns a program into an archive that runs wherever it is unpacked."""

def ablate_package(name, program):
    """Builds ablate.tar.gz.

    Args:
      name: the target's name.
      program: an `ablate_program`.
    """
    archive = Label(":archive")
    patchelf = Label("@patchelf")
    licenses = [Label("//:LICENSE"), Label("@vega//:licenses"), Label("@austen//:licenses")]
    native.genrule(
        name = name,
        srcs = [archive, patchelf, program] + licenses,
        outs = ["ablate.tar.gz"],
        cmd = "$(location %s) $@ $(location %s) $(location %s) $(location %s) $(locations %s) $(locations %s)" %
              tuple([archive, patchelf, program] + licenses),
        tags = ["manual"],
    )
