"""Backs up the uncommitted work that a command overwrote, when its own work is kept."""

from __future__ import annotations

import os

from flake8_apiverify import backups
from flake8_apiverify.git import Git
from flake8_apiverify.guard.transaction import worktree
from flake8_apiverify.guard.transaction.journal import Journal
from flake8_apiverify.notices import Notices

#: More than this at once would push out the user's other backups.
_MOST_FILES = backups.KEEP_COUNT // 20
_MOST_BYTES = backups.MAX_FILE_BYTES


def back_up(git: Git, begun: Journal, new_tree: str, notices: Notices) -> bool:
    """False if some of it could not be saved, so that the snapshot must stay."""
    committed = git.files(begun.state.commit) if begun.state.commit else {}
    after = git.files(new_tree)
    safe = {*committed.values(), *after.values()}
    lost = {path: blob for path, blob in git.files(begun.files.tree).items() if blob not in safe}
    if not lost:
        return True
    request = "".join(f"{blob}\n" for blob in lost.values()).encode()
    sizes = git.text("cat-file", "--batch-check=%(objectsize)", stdin=request).split()
    if len(lost) > _MOST_FILES or sum(map(int, sizes)) > _MOST_BYTES:
        return False
    contents = git.blobs(lost.values())
    permissions = worktree.permissions_in(git, begun.files)
    root = os.path.realpath(git.folder)
    try:
        for path, blob in lost.items():
            whole = os.path.normpath(os.path.join(root, path))
            backups.keep(whole, contents[blob], permissions[path], "guard run")
    except OSError:
        return False
    for path in lost:
        if after.get(path) in (None, committed.get(path)):
            cause = "the command discarded uncommitted work; `apiverify restore` brings it back"
            notices.add(cause, path)
    return True
