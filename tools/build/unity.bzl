"""Unity builds: a library's files are compiled as one, in a third of the time.

Most of a compilation is templates that each file would instantiate again. The price is that the
files of one library cannot give one private name to two things, other than `kRegistered`.
"""

UnityInfo = provider("The files in a unity source.", fields = ["sources"])

# `#line` keeps each file's name, by which messages and source hashes know it.
_CONCATENATE = """
set -euo pipefail
count=0
for source in "${@:2}"; do
  echo "#define kRegistered kRegistered$((++count))"
  echo "#line 1 \\"$source\\""
  cat "$source"
  printf '\\n#undef kRegistered\\n'
done >"$1"
"""

def _unity_source_impl(ctx):
    unit = ctx.actions.declare_file(ctx.label.name + ".cc")
    ctx.actions.run_shell(
        inputs = ctx.files.srcs,
        outputs = [unit],
        command = _CONCATENATE,
        arguments = [ctx.actions.args().add(unit).add_all(ctx.files.srcs)],
        mnemonic = "UnitySource",
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([unit])), UnityInfo(sources = ctx.files.srcs)]

unity_source = rule(
    implementation = _unity_source_impl,
    attrs = {"srcs": attr.label_list(allow_files = [".cc"])},
)
