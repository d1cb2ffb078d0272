"""Runs every test for loss over a change."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping

from flake8_apiverify.guard.change import Change, FileChange
from flake8_apiverify.guard.losses.members import lost_members
from flake8_apiverify.guard.losses.placeholders import placeholders
from flake8_apiverify.guard.losses.uses import Usage
from flake8_apiverify.guard.losses.wholesale import cut_off, substitution, truncation
from flake8_apiverify.guard.model import Edit, Loss, Tree
from flake8_apiverify.notices import Notices
from flake8_apiverify.settings import Settings, user_settings

MIN_LINES = 20
SettingsFor = Callable[[str], Settings]


def review(edits: Iterable[Edit], tree: Tree, settings_for: SettingsFor) -> list[Loss]:
    """What the change loses. `tree` is the project as it will be."""
    usage = Usage(tree)
    losses = []
    for file in Change(edits).files:
        old, new = file.edit.old, file.edit.new
        if not file.edit.deleted and old != new and len(old.splitlines()) >= MIN_LINES:
            losses += _losses(file, settings_for(file.path), usage)
    return losses


def project_settings(root: str, overrides: Mapping[str, object], notices: Notices) -> SettingsFor:
    """Gives the settings of the project that holds a path, which starts at `root`."""
    from flake8_apiverify.cache import Cache
    from flake8_apiverify.project import Projects

    user = user_settings(overrides)
    projects = Projects(overrides, Cache(user.cache_dir, notices, user.cache_size), notices)
    return lambda path: projects.of(os.path.join(root, path)).settings


def _losses(file: FileChange, settings: Settings, usage: Usage) -> list[Loss]:
    wholesale = (
        truncation(file, settings.guard_min_size)
        or cut_off(file)
        or substitution(file, settings.guard_min_similarity)
    )
    if wholesale:
        # The lost members and definitions follow from it, but a placeholder may be its cause.
        return [wholesale, *placeholders(file)]
    losses = [*placeholders(file), *lost_members(file), *usage.losses(file)]
    return sorted(losses, key=lambda loss: loss.line)
