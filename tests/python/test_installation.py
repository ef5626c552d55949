import subprocess
import sys
from importlib import metadata
from pathlib import Path

import ablate


def test_the_package_under_test_is_an_installed_one(root):
    assert not Path(ablate.__file__).resolve().is_relative_to(root)


def test_the_wheel_holds_the_package_and_nothing_else(root):
    sources = root / "python"
    expected = {str(path.relative_to(sources)) for path in sources.glob("ablate/**/*.py")}
    installed = {
        str(path)
        for path in metadata.files("ablate")
        if path.suffix != ".pyc" and not path.parts[0].endswith(".dist-info")
    }
    assert installed == expected | {"ablate/py.typed"}


def test_every_dependency_is_optional():
    assert all("extra ==" in requirement for requirement in metadata.requires("ablate"))


def test_the_version_is_the_programs(binary):
    printed = subprocess.check_output([binary, "--version"], text=True)
    assert printed.split()[1] == metadata.version("ablate")


def test_works_without_torch_and_pandas(finished):
    script = f"""
import importlib.util, sys
sys.path.append({str(Path(ablate.__file__).parents[1])!r})
assert not importlib.util.find_spec("torch") and not importlib.util.find_spec("pandas")
import ablate
ablate.log(loss=1)
results = ablate.Results({str(finished.folder)!r})
print(results.report["baseline"])
results.rows
"""
    done = subprocess.run([sys.executable, "-S", "-c", script], capture_output=True, text=True)
    assert done.stdout == "vanilla\n"
    assert "ImportError: frames need pandas" in done.stderr


def test_importing_loads_no_large_library():
    script = "import ablate, sys; print({'torch', 'pandas', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
