"""Lays real projects and environments on disk, and runs the real commands on them."""

import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

REPOSITORY = Path(__file__).parent.parent
SCRIPTS = Path(sysconfig.get_path("scripts"))


def lay(root, files):
    """Write `files`, a mapping of relative paths to text (dedented) or bytes, under `root`."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        path.write_bytes(content)
    return root


def make_environment(folder):
    """Make a virtual environment on this interpreter, and return its site-packages."""
    version = "{}.{}.{}".format(*sys.version_info)
    home = Path(sys.base_prefix, "bin")
    config = f"home = {home}\ninclude-system-site-packages = false\nversion = {version}\n"
    lay(folder, {"pyvenv.cfg": config})
    site = folder / "lib" / "python{}.{}".format(*sys.version_info) / "site-packages"
    site.mkdir(parents=True, exist_ok=True)
    return site


def install(site, name, version, files, requires=()):
    """Lay a distribution in `site` as an installer would, in place of any other version."""
    stem = name.replace("-", "_")
    for old in site.glob(f"{stem}-*.dist-info"):
        for line in (old / "RECORD").read_text().splitlines():
            (site / line.partition(",")[0]).unlink(missing_ok=True)
        old.rmdir()
    info = f"{stem}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    metadata += "".join(f"Requires-Dist: {line}\n" for line in requires)
    record = "".join(f"{path},,\n" for path in [*files, f"{info}/METADATA", f"{info}/RECORD"])
    lay(site, {**files, f"{info}/METADATA": metadata, f"{info}/RECORD": record})


def run(program, *arguments, cwd, **options):
    """Run `apiverify`, `flake8` or another installed script, or else a program on PATH."""
    script = SCRIPTS / program
    command = [script if script.exists() else program, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=300, **options)
