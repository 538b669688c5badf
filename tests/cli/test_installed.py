"""zslbench as users get it: built, installed elsewhere, and driven by the commands in the docs."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands import blocks

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).parents[2]


def shell(script, folder, site=None):
    """Runs with `site` first on the paths, so that what is installed there hides the checkout."""
    paths = [site / "bin"] if site else []
    path = os.pathsep.join(map(str, [*paths, Path(sys.executable).parent, os.environ["PATH"]]))
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(site or "")}
    done = subprocess.run(["sh", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(source, site):
    shell(
        f"python -m pip install --no-deps --no-index --no-build-isolation --target {site} {source}",
        site.parent,
    )


@pytest.fixture
def sources(tmp_path):
    folder = tmp_path / "sources"
    for name in ("zslbench", "plugins"):
        shutil.copytree(CHECKOUT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "registry.yaml", "README.md", "LICENSE"):
        shutil.copy(CHECKOUT / name, folder)
    return folder


def installed_from(site, folder):
    script = "import zslbench as z, zslbench_plugins as p; print(z.__file__, p.__file__)"
    return all(path.startswith(str(site)) for path in shell(f"python -c '{script}'", folder, site).split())


def test_the_tutorial_works_from_a_wheel(sources, tmp_path):
    shell("python -m hatchling build -t wheel", sources)
    install(*sources.glob("dist/*.whl"), site := tmp_path / "site")
    assert installed_from(site, tmp_path)
    writing, *using = blocks("tutorial.md", "sh")
    output, source = shell(writing, tmp_path, site), (tmp_path / "mine.py").read_text()
    shown = [line.strip() for line in blocks("tutorial.md", "python")[0].splitlines() if "..." not in line]
    assert all(line in source for line in shown)
    (tmp_path / "mine.py").write_text(source.replace("Count = 30", "Count = 2"))
    brief = "".join(using).replace("--trials 10", "--trials 1 --folds 1").replace("--seeds 3", "--seeds 2")
    brief = brief.replace("zslbench compare ", "zslbench compare --split PS ")
    output += shell(brief, tmp_path, site)
    assert "ok     method mine" in output and "Ablation of mine" in output and "new.npy, row 2" in output
    assert (
        "Ours" in (tmp_path / "results.tex").read_text() and len(list(tmp_path.glob("analysis/*/*.pdf"))) == 1
    )
    assert "mine+ias" in (tmp_path / "leaderboard" / "README.md").read_text(encoding="utf-8")
    install(tmp_path / "zslbench-ours", site)
    assert shell("zslbench check ours", tmp_path, site) == "ok     method ours\n"


def test_the_default_comparison_runs_from_a_git_url(sources, tmp_path):
    shell(
        "git init -q; git add .; git -c user.name=test -c user.email=test@example.org commit -qm test",
        sources,
    )
    install(f"git+{sources.as_uri()}", site := tmp_path / "site")
    assert installed_from(site, tmp_path)
    runs = json.loads(shell("zslbench compare --trials 2 --folds 1 --format json", tmp_path, site))
    entries = [base + wrapper for base in ("dap", "latem", "sae") for wrapper in ("", "+ias", "+ias-soft")]
    entries += ["eszsl", "stzsl"]
    usual = [run for run in runs if run["aux"] == "attributes"]
    assert [(run["split"], run["method"]) for run in usual] == [
        (s, entry) for s in ("SS", "PS") for entry in entries
    ]
    assert all(run["demo"] and run["accuracy"] > 40 for run in usual)
    assert [run["status"] for run in runs if run["aux"] == "attributes:unreliable"] == ["ok"] * 9


def test_the_examples_in_the_manual_work(tmp_path):
    (tmp_path / "ridge.py").write_text(blocks("plugins.md", "python")[0])
    (tmp_path / "own.yaml").write_text(blocks("plugins.md", "yaml")[0])
    (tmp_path / "example.py").write_text(blocks("commands.md", "python")[0])
    script = """
        zslbench check ridge.py
        zslbench new method mine
        zslbench compare --registry own.yaml --suite quick
        zslbench analyze my-sweep --registry own.yaml --split PS
        python example.py
    """
    output = shell(script, tmp_path)
    assert "mine-whitened" in output and "['class 16' 'class 17' 'class 18' 'class 19']" in output
