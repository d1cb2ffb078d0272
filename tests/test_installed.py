"""The product as users get it: installed outside the checkout, in a project with real requests.

These installs use pip's configured index, for our dependencies and for requests.
"""

import os
import shutil
import sys

import pytest

from tests.support import REPOSITORY, lay, run

pytestmark = pytest.mark.slow

FINDING = "app.py:3:10: API001 'get_json' not found in requests"
SHIPPED = ["flake8_apiverify", "docs", "pyproject.toml", "README.md", ".pre-commit-hooks.yaml"]


def environment_with(requirement, folder):
    """Make a virtual environment, and return the folder of its scripts."""
    scripts = folder / ("Scripts" if os.name == "nt" else "bin")
    succeed(sys.executable, "-m", "venv", "--without-pip", folder, cwd=folder.parent)
    pip = sys.executable, "-m", "pip", "--python", scripts / "python"
    succeed(*pip, "install", "--no-compile", requirement, cwd=folder.parent)
    return scripts


def succeed(*command, cwd):
    done = run(*command, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def publish(folder):
    """Make a repository of the files as they are now, committed or not, and return its commit."""
    folder.mkdir()
    for name in SHIPPED:
        copy = shutil.copytree if (REPOSITORY / name).is_dir() else shutil.copy
        copy(REPOSITORY / name, folder / name)
    lay(folder, {".gitignore": "__pycache__/\n"})
    for words in (["init"], ["add", "."], ["commit", "-m", "Publish"]):
        succeed("git", *words, cwd=folder)
    return succeed("git", "rev-parse", "HEAD", cwd=folder).strip()


def test_an_invented_name_is_reported_however_we_are_installed(tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    published = tmp_path / "published"
    revision = publish(published)
    hooks = "[{id: apiverify}, {id: apiverify-guard}]"
    files = {
        "app.py": 'import requests\n\nrequests.get_json("x")\n',
        ".gitignore": ".venv\n",
        ".pre-commit-config.yaml": (
            f"repos:\n- repo: {published.as_uri()}\n  rev: '{revision}'\n  hooks: {hooks}\n"
        ),
    }
    project = lay(tmp_path / "project", files)
    environment_with("requests", project / ".venv")

    succeed(sys.executable, "-m", "build", "--wheel", "-o", tmp_path / "dist", cwd=published)
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    for name, requirement in {"wheel": wheel, "git": f"git+{published.as_uri()}"}.items():
        scripts = environment_with(requirement, tmp_path / name)
        for command in ([scripts / "flake8"], [scripts / "apiverify", "check"]):
            done = run(*command, "app.py", cwd=project)
            assert done.stdout.startswith(FINDING), done.stdout + done.stderr
            assert done.returncode == 1
        assert "API001" in succeed(scripts / "apiverify", "explain", "API001", cwd=project)

    for command in (["git", "init"], ["pre-commit", "install"], ["git", "add", "."]):
        succeed(*command, cwd=project)
    stopped = run("git", "commit", "-m", "Fetch", cwd=project)
    assert FINDING in stopped.stdout + stopped.stderr
    assert stopped.returncode == 1

    lay(project, {"app.py": files["app.py"].replace("get_json", "get")})
    succeed("git", "commit", "-am", "Fetch", cwd=project)
