"""The Makefile's choice of torch, made by the real pip among empty wheels; and the oldest typer's faults."""

import os
import shutil
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import pip
import pytest
from typer.main import get_command
from typer.testing import CliRunner

from zslbench.cli.main import app

CHECKOUT = Path(__file__).parents[2]
CPU = {"torch-2.13.0+cpu", "needed-1"}
CUDA = {"torch-2.13.0", "needed-1", "nvidia-1"}
WARNING = "several GB"


def publish(index, name, version, *requirements):
    folder = index / name
    folder.mkdir(parents=True)
    file = f"{name}-{version}-py3-none-any.whl"
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    metadata += [f"Requires-Dist: {requirement}" for requirement in requirements]
    contents = {"METADATA": "\n".join(metadata), "WHEEL": "Wheel-Version: 1.0\n", "RECORD": ""}
    with zipfile.ZipFile(folder / file, "w") as wheel:
        for member, text in contents.items():
            wheel.writestr(f"{name}-{version}.dist-info/{member}", text)
    (folder / "index.html").write_text(f'<!DOCTYPE html><a href="{file}">{file}</a>')


def write_script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


class Clone:
    """The Makefile, a bare venv, and two indexes in folders. pip sees nothing else, and skips zslbench."""

    def __init__(self, folder):
        self.folder, self.cpu_index = folder, folder / "cpu"
        for name in ("Makefile", "constraints.txt", "pyproject.toml"):
            shutil.copy(CHECKOUT / name, folder)
        publish(self.cpu_index, "torch", "2.13.0+cpu", "needed")
        publish(folder / "pypi", "torch", "2.13.0", "needed", "nvidia")
        publish(folder / "pypi", "needed", "1")
        publish(folder / "pypi", "nvidia", "1")
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / ".venv"], check=True)
        (folder / "lent").mkdir()
        (folder / "lent" / "pip").symlink_to(Path(pip.__file__).parent)
        lent_pip = 'PYTHONPATH=lent exec .venv/bin/python -m pip "$@"'
        write_script(folder / ".venv/bin/pip", f'case "$*" in *--editable*) exit;; esac\n{lent_pip}')

    def install(self, *variables, index=None, system="Linux", **environment):
        write_script(self.folder / "tools" / "uname", f"echo {system}")
        environment |= {
            "PATH": f"{self.folder / 'tools'}{os.pathsep}{os.environ['PATH']}",
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": (self.folder / "pypi").as_uri(),
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_NO_CACHE_DIR": "1",
            "TORCH_INDEX": index or self.cpu_index.as_uri(),
        }
        done = subprocess.run(
            ["make", ".venv/.installed", "PYTHON=true", *variables],
            cwd=self.folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stdout
        return done.stdout

    def installed(self):
        return {path.stem for path in self.folder.glob(".venv/lib/*/site-packages/*.dist-info")}


@pytest.fixture
def clone(tmp_path):
    if not shutil.which("make"):
        pytest.skip("make not found")
    return Clone(tmp_path)


@pytest.fixture
def port():
    """A loopback socket, which refuses connections until it is told to listen."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound


def url(port):
    return f"http://127.0.0.1:{port.getsockname()[1]}"


@pytest.mark.slow
def test_the_default_is_the_cpu_build_and_cuda_stays_once_asked_for(clone):
    output = clone.install(TORCH="2.4.0")
    assert clone.installed() == CPU
    assert "Successfully installed torch" in output and WARNING not in output
    clone.install("TORCH=cuda", PIP_FIND_LINKS=str(clone.cpu_index / "torch"))
    assert clone.installed() == CUDA
    assert WARNING not in clone.install("--assume-new=pyproject.toml")
    assert clone.installed() == CUDA


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["refuses", "never answers", "lacks the file"])
def test_without_the_cpu_index_a_warning_comes_before_the_cuda_build(clone, port, fault):
    if fault == "never answers":
        port.listen()
    next(clone.cpu_index.glob("torch/*.whl")).unlink()
    output = clone.install(
        index=None if fault == "lacks the file" else url(port),
        PIP_DEFAULT_TIMEOUT="600",
        PIP_EXTRA_INDEX_URL=(clone.folder / "pypi").as_uri(),
    )
    assert clone.installed() == CUDA
    assert output.index(WARNING) < output.index("torch-2.13.0-py3-none-any.whl")


@pytest.mark.slow
@pytest.mark.parametrize("case", ["pip finds a CPU build", "macOS"])
def test_the_cpu_index_is_not_asked_without_need(clone, port, case):
    port.listen()
    options = {"system": "Darwin"} if case == "macOS" else {"PIP_FIND_LINKS": str(clone.cpu_index / "torch")}
    output = clone.install(index=url(port), **options)
    assert ("torch-2.13.0" if case == "macOS" else "torch-2.13.0+cpu") in clone.installed()
    assert "Successfully installed" in output and WARNING not in output
    port.setblocking(False)
    with pytest.raises(BlockingIOError):
        port.accept()


def test_a_misspelt_build_is_refused(clone):
    with pytest.raises(AssertionError, match="TORCH must be cpu or cuda"):
        clone.install("TORCH=gpu")


def commands(command, words=()):
    yield words, command
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, (*words, name))


def test_every_command_prints_its_help_and_names_a_missing_argument():
    """For `make test-oldest`: beside a recent click, typer before 0.17.5 crashes on one or the other."""
    for words, command in commands(get_command(app)):
        helped = CliRunner().invoke(app, [*words, "--help"])
        assert helped.exit_code == 0 and "Usage:" in helped.output, words
        if any(parameter.required for parameter in command.params):
            refused = CliRunner().invoke(app, list(words))
            assert refused.exit_code == 2 and "Missing" in refused.output, words
