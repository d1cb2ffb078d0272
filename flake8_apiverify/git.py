"""A small runner for git commands."""

from __future__ import annotations

import contextlib
import os
import subprocess
from collections.abc import Iterable, Iterator, Mapping

from flake8_apiverify.notices import UsageError

# A repository's configuration could name a file monitor or a hook to run; we only ask questions.
_INERT = ("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
_SETTINGS = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
#: Git gives these to its hooks, relative to the folder that the hook starts in.
_RELATIVE = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")


class GitError(UsageError):
    """Git is missing or a command failed. The message is git's own reason."""


class Git:
    """Runs git in one folder. Names of files come back as `os.fsdecode` gives them."""

    def __init__(self, folder: str, environment: Mapping[str, str] | None = None) -> None:
        self.folder = folder
        self._environment = dict(environment or {})

    @classmethod
    def around(cls, folder: str) -> Git:
        """Git at the top of the work tree that holds `folder`; GitError if there is none."""
        return cls(os.path.normpath(cls(folder).text("rev-parse", "--show-toplevel")))

    def run(self, *arguments: str, stdin: bytes = b"", allow: Iterable[int] = ()) -> bytes:
        """Standard output. An exit status other than 0 or those in `allow` raises GitError."""
        inherited = {n: os.path.abspath(os.environ[n]) for n in _RELATIVE if os.environ.get(n)}
        try:
            done = subprocess.run(
                ["git", *_INERT, *arguments],
                cwd=self.folder,
                env={**os.environ, **inherited, **_SETTINGS, **self._environment},
                input=stdin,
                capture_output=True,
                # If we are killed with our process group, git still ends tidily and leaves no lock.
                start_new_session=True,
            )
        except OSError as error:
            raise GitError(f"git cannot be run in {self.folder} ({error.strerror})") from None
        if done.returncode and done.returncode not in allow:
            raise GitError(f"git {arguments[0]}: {_reason(done.stderr, done.returncode)}")
        return done.stdout

    def text(self, *arguments: str, stdin: bytes = b"", allow: Iterable[int] = ()) -> str:
        """Standard output without its last line break."""
        return os.fsdecode(self.run(*arguments, stdin=stdin, allow=allow)).removesuffix("\n")

    def fields(self, *arguments: str, stdin: bytes = b"", allow: Iterable[int] = ()) -> list[str]:
        """The NUL-terminated output of a command that was given `-z`."""
        return os.fsdecode(self.run(*arguments, stdin=stdin, allow=allow)).split("\0")[:-1]

    def resolve(self, revision: str) -> str | None:
        """The id of the object that `revision` names, such as `HEAD^{commit}`, if there is one."""
        arguments = ("rev-parse", "--quiet", "--verify", "--end-of-options", revision)
        return self.text(*arguments, allow=[1]) or None

    def files(self, revision: str) -> dict[str, str]:
        """The object id of each regular file in a revision, or in the index if that is ""."""
        command = ("ls-tree", "-rz", revision) if revision else ("ls-files", "-sz")
        entries = (line.partition("\t") for line in self.fields(*command))
        at = 2 if revision else 1
        return {name: info.split()[at] for info, _, name in entries if info.startswith("100")}

    def blobs(self, ids: Iterable[str]) -> dict[str, bytes]:
        """The content of each object id, in one process. Missing objects are left out."""
        request = "".join(f"{one}\n" for one in set(ids)).encode()
        output = self.run("cat-file", "--batch", stdin=request) if request else b""
        contents, start = {}, 0
        while start < len(output):
            end = output.index(b"\n", start)
            header = output[start:end].split()
            start = end + 1
            if header[-1].isdigit():
                contents[header[0].decode()] = output[start : start + int(header[-1])]
                start += int(header[-1]) + 1
        return contents

    @contextlib.contextmanager
    def unpacked(self, files: Mapping[str, str]) -> Iterator[str]:
        """A temporary folder that holds these objects under these names. OSError if it cannot."""
        import tempfile

        contents = self.blobs(files.values())
        with tempfile.TemporaryDirectory(prefix="apiverify-") as folder:
            top = os.path.realpath(folder)
            # It marks the top of the project, as the real one does.
            os.mkdir(os.path.join(top, ".git"))
            for name, id in files.items():
                _write_below(top, name, contents.get(id, b""))
            yield top


def _write_below(top: str, name: str, content: bytes) -> None:
    path = os.path.normpath(os.path.join(top, name))
    # Git does not vouch for the names in a tree.
    if path.startswith(os.path.join(top, "")) and ".git" not in name.lower().split("/"):
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as file:
            file.write(content)


def _reason(stderr: bytes, status: int) -> str:
    lines = stderr.decode(errors="replace").splitlines()
    failures = [line.partition(" ")[2] for line in lines if line.startswith(("fatal:", "error:"))]
    return (failures or lines or [f"it ended with status {status}"])[0]
