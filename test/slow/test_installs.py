"""A wheel and a git URL each install outside the checkout, and work there."""

import shlex
import shutil

import pytest
from manual import PROJECT, ROOT, blocks_of, check_session

import irc

REQUIREMENTS = {
    "wheel": "pip wheel --quiet --no-deps -w ../dist . && realpath ../dist/*.whl",
    "git": 'echo "git+file://$PWD"',
}


def python_of(version, shell, outside_tool):
    """One on the PATH may be a shim that fails, so it is run. pyenv's needs to be told."""
    where = (
        f"PYENV_VERSION={version} python{version} -c 'import ensurepip, sys; print(sys.executable)'"
    )
    status, path, _ = shell.run(where)
    if status == 0:
        return path.strip()
    prefix = shell.folder.parent / "python"
    create = [outside_tool("micromamba"), "create", "-qy", "-p", str(prefix), "-c", "conda-forge"]
    shell.output_of(shlex.join([*create, f"python={version}"]))
    return str(prefix / "bin/python")


@pytest.mark.parametrize("source", REQUIREMENTS)
@pytest.mark.parametrize("version", ["3.11", "3.13"])
@pytest.mark.slow
def test_an_install(version, source, clone, outside_tool, tmp_path):
    shell, venv = clone, tmp_path / "venv"
    shell.output_of(shlex.join([python_of(version, shell, outside_tool), "-m", "venv", str(venv)]))
    shell.variables["PATH"] = shell.variables["PATH"].partition(":")[2]
    shell.prefer(venv / "bin")
    requirement = shell.output_of(REQUIREMENTS[source]).strip()
    shell.output_of(shlex.join(["pip", "install", requirement]))

    shutil.rmtree(shell.folder)
    shutil.copytree(ROOT / "examples", shell.folder / "examples")
    package = venv / f"lib/python{version}/site-packages/irc"
    assert shell.output_of("python -c 'import irc; print(*irc.__path__)'") == f"{package}\n"
    assert (package / "py.typed").exists()
    for name in PROJECT["scripts"]:
        assert shell.output_of(f"../venv/bin/{name} --version") == f"{name} {irc.__version__}\n"

    assert "check: matches NumPy" in shell.output_of("python examples/resnet_conv.py")
    session, script = (block for block in blocks_of(ROOT / "README.md") if not block.is_slow)
    check_session(session.text, shell.run, shell.serve)
    shell.output_of(shlex.join(["python", "-c", script.text]))

    tune = "irc-tune examples/blur.mlir --trials 2 --out tuned"
    status, _, errors = shell.run(tune)
    command = errors.partition("to install the extra 'tune', run: ")[2]
    assert status == 1 and command.startswith(str(venv)), errors
    if source == "wheel":
        shell.output_of(command)
        shell.output_of(tune)
        assert (shell.folder / "tuned/report.html").exists()
