"""The steps of a transaction, in an order that makes a crash between any two recoverable.

Nothing in the work tree is overwritten before it is on a ref, and the journal goes last.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Sequence

from flake8_apiverify.git import Git
from flake8_apiverify.guard.transaction import journal, state, uncommitted, unstored, worktree
from flake8_apiverify.guard.transaction.journal import Journal
from flake8_apiverify.guard.transaction.state import State
from flake8_apiverify.guard.transaction.worktree import Stored
from flake8_apiverify.notices import Notices, UsageError

_RUNNING, _REJECTED = "refs/apiverify/running", "refs/apiverify/rejected"
_BEFORE = "refs/apiverify/before"
#: Our commits need no identity from the user, who may have none set.
_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "apiverify"), ("EMAIL", "apiverify@localhost"))
}


class Transactions:
    """Those of one work tree. Hold `journal.lock(self.folder)` while using them."""

    def __init__(self, git: Git) -> None:
        self.git = Git(git.folder, _IDENTITY)
        self._git_folder = git.text("rev-parse", "--absolute-git-dir")
        self.folder = os.path.join(self._git_folder, "apiverify")
        os.makedirs(self.folder, exist_ok=True)

    def unfinished(self) -> Journal | None:
        return journal.read(self.folder)

    def begin(self) -> Journal:
        if self.unfinished():
            raise UsageError(
                "an earlier `guard run` did not end; `apiverify guard recover` puts the tree back "
                "as it was before that run, and `apiverify guard recover --keep` keeps it as it is"
            )
        operation = state.operation_under_way(self._git_folder)
        if operation or self.git.run("ls-files", "--unmerged"):
            cause = f"a git {operation} is under way" if operation else "some files have conflicts"
            raise UsageError(f"{cause}, which could not be put back; finish or abort that first")
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
        ignored = unstored.ignored(self.git)
        folders = list(unstored.folders(self.git.folder, ignored))
        files, held = worktree.store(self.git, self.folder), state.read(self.git, self.folder)
        snapshot = self._commit(files.tree, "Before the guarded command", self._anchors(held))
        self.git.run("update-ref", f"{_RUNNING}/{name}", snapshot)
        begun = Journal(name, snapshot, files, held, ignored, folders)
        journal.write(self.folder, begun)
        return begun

    def result(self, begun: Journal, besides: Iterable[str] = ()) -> Stored:
        """Store the files as they are now."""
        known = worktree.paths_in(self.git, begun.files.tree)
        return worktree.store(self.git, self.folder, also=known, never=[*begun.ignored, *besides])

    def accept(self, begun: Journal, files: Stored, notices: Notices) -> None:
        if not uncommitted.back_up(self.git, begun, files.tree, notices):
            ref = f"{_BEFORE}/{begun.id}"
            self.git.run("update-ref", ref, begun.snapshot)
            notices.add(f"the command replaced uncommitted work; the earlier files are at {ref}")
        self.end(begun)

    def end(self, begun: Journal) -> None:
        journal.remove(self.folder)
        self.git.run("update-ref", "-d", f"{_RUNNING}/{begun.id}")

    def reject(self, begun: Journal, notices: Notices) -> list[str]:
        """Put everything back. Gives the refs of what was there: several if we were cut short."""
        root = self.git.folder
        # What took the place of a stored file is stored in its turn, and not moved.
        taken = [*worktree.paths_in(self.git, begun.files.tree), *begun.folders]
        moves = unstored.moved(self.git, begun.ignored, taken)
        # Stored afresh, since a review takes time in which the files may change.
        files, held = self.result(begun, moves.values()), state.read(self.git, self.folder)
        prefix = f"{_REJECTED}/{begun.id}"
        refs = self.git.text("for-each-ref", "--format=%(refname)", f"{prefix}*").split()
        parents = [begun.snapshot, *self._anchors(held)]
        if begun.state.branch and (tip := self.git.resolve(begun.state.branch)):
            parents.append(tip)
        refs.append(f"{prefix}-{len(refs) + 1}" if refs else prefix)
        self.git.run("update-ref", refs[-1], self._commit(files.tree, "Rejected work", parents))
        worktree.put_back(self.git, files, begun.files)
        unstored.move_back(root, moves)
        unstored.put_back_folders(root, begun.folders, begun.ignored)
        for path in unstored.missing(root, begun.ignored):
            notices.add("the command removed what git ignores, which we cannot put back", path)
        state.put_back(self.git, self._git_folder, begun.state)
        self.end(begun)
        return refs

    def _anchors(self, held: State) -> list[str]:
        """Commits from which everything in `held` can be reached."""
        entries = f"100644 blob {held.index_blob}\tindex\n" if held.index_blob else ""
        entries += f"040000 tree {held.staged}\tstaged\n" if held.staged else ""
        tree = self.git.text("mktree", stdin=entries.encode())
        return [*held.commits(), self._commit(tree, "The index", [])]

    def _commit(self, tree: str, message: str, parents: Sequence[str]) -> str:
        options = [word for parent in dict.fromkeys(parents) for word in ("-p", parent)]
        return self.git.text("commit-tree", "--no-gpg-sign", "-m", message, *options, tree)
