"""Replaces a file so that a crash or a full disk leaves it whole: old or new."""

from __future__ import annotations

import contextlib
import os
import time

_PREFIX, _SUFFIX = ".apiverify-", ".tmp"
_ABANDONED_AFTER = 3600


def replace(path: str, data: bytes, mode: int, owner: tuple[int, int] | None = None) -> None:
    """Make `path` hold `data`. Raises OSError, and then `path` is as it was."""
    folder = os.path.dirname(path)
    draft = os.path.join(folder, f"{_PREFIX}{os.urandom(6).hex()}{_SUFFIX}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if owner and hasattr(os, "chown"):
            with contextlib.suppress(PermissionError):
                os.chown(draft, *owner)
        os.chmod(draft, mode)
        os.replace(draft, path)
    except BaseException:
        with contextlib.suppress(OSError):
            os.remove(draft)
        raise
    # The file is in place: what follows must not turn that into a failure.
    with contextlib.suppress(OSError):
        _remove_abandoned_drafts(folder)
    with contextlib.suppress(OSError):
        _flush_folder(folder)


def is_draft(name: str) -> bool:
    return name.startswith(_PREFIX) and name.endswith(_SUFFIX)


def _remove_abandoned_drafts(folder: str) -> None:
    for name in filter(is_draft, os.listdir(folder)):
        path = os.path.join(folder, name)
        if time.time() - os.stat(path).st_mtime > _ABANDONED_AFTER:
            os.remove(path)


def _flush_folder(folder: str) -> None:
    """Make the rename survive a power cut, where the system can."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
