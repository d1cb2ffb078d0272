"""What git holds for the user besides the files: HEAD, the branch, the index and the stash."""

from __future__ import annotations

import contextlib
import os
from typing import NamedTuple

from flake8_apiverify import atomic
from flake8_apiverify.git import Git, GitError
from flake8_apiverify.guard.transaction.worktree import scratch_index, store_bytes

_REASON = ("-m", "apiverify guard: put back")
#: What git keeps while an operation is under way, and the command that it belongs to.
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class State(NamedTuple):
    #: Empty if HEAD is detached.
    branch: str
    #: Empty before the first commit.
    commit: str
    #: The blob that holds the index file, if there is one, and the file's time.
    index_blob: str
    index_time_ns: int
    #: The tree of what is staged, which keeps its objects from git's garbage collection.
    staged: str
    #: Each entry's commit, a space and its message; the newest first.
    stash: list[str]

    def commits(self) -> list[str]:
        return [one for one in (self.commit, *(entry.split()[0] for entry in self.stash)) if one]


def operation_under_way(git_folder: str) -> str:
    found = (name for mark, name in _OPERATIONS.items() if os.path.exists(f"{git_folder}/{mark}"))
    return next(found, "")


def read(git: Git, scratch: str) -> State:
    index, index_time, staged = "", 0, ""
    with contextlib.suppress(FileNotFoundError), open(_index_path(git), "rb") as file:
        content, index_time = file.read(), os.fstat(file.fileno()).st_mtime_ns
        index = store_bytes(git, content)
        # An index with conflicts has no tree.
        with scratch_index(git, scratch, content) as reader, contextlib.suppress(GitError):
            staged = reader.text("write-tree")
    branch = git.text("symbolic-ref", "--quiet", "HEAD", allow=[1])
    return State(branch, git.resolve("HEAD") or "", index, index_time, staged, _stash(git))


def put_back(git: Git, git_folder: str, wanted: State) -> None:
    """A second try is safe."""
    if operation := operation_under_way(git_folder):
        git.run(operation, "--quit")
    _put_back_head(git, wanted)
    _put_back_index(git, wanted)
    if _stash(git) != wanted.stash:
        git.run("update-ref", "-d", "refs/stash")
        for entry in reversed(wanted.stash):
            commit, _, message = entry.partition(" ")
            git.run("update-ref", "--create-reflog", "-m", message or "stash", "refs/stash", commit)


def _put_back_head(git: Git, wanted: State) -> None:
    if not wanted.branch:
        git.run("update-ref", "--no-deref", *_REASON, "HEAD", wanted.commit)
        return
    if (git.resolve(wanted.branch) or "") != wanted.commit:
        action = (wanted.branch, wanted.commit) if wanted.commit else ("-d", wanted.branch)
        git.run("update-ref", *_REASON, *action)
    if git.text("symbolic-ref", "--quiet", "HEAD", allow=[1]) != wanted.branch:
        git.run("symbolic-ref", *_REASON, "HEAD", wanted.branch)


def _put_back_index(git: Git, wanted: State) -> None:
    path = _index_path(git)
    if os.path.exists(f"{path}.lock"):
        raise GitError(f"{path}.lock exists; remove it if no git command is running")
    if not wanted.index_blob:
        with contextlib.suppress(FileNotFoundError):
            os.remove(path)
        return
    mode = os.stat(path).st_mode & 0o777 if os.path.exists(path) else 0o644
    atomic.replace(path, git.run("cat-file", "blob", wanted.index_blob), mode)
    # Git compares this time with the files' to know which it must read again.
    os.utime(path, ns=(wanted.index_time_ns, wanted.index_time_ns))


def _index_path(git: Git) -> str:
    return os.path.join(git.folder, git.text("rev-parse", "--git-path", "index"))


def _stash(git: Git) -> list[str]:
    if not git.resolve("refs/stash"):
        return []
    options = ("--walk-reflogs", "-z", "--no-show-signature", "--format=%H %gs")
    return git.fields("log", *options, "refs/stash", "--")
