"""What the reader finds in a file. It is plain JSON, and depends on the file's text alone."""

from __future__ import annotations

from typing import Any, NamedTuple, TypedDict

from flake8_apiverify.paths import Path

# The failures that a guard can expect, as bits.
MISSING_IMPORT, MISSING_NAME, BAD_CALL = 1, 2, 4
ANY_FAILURE = MISSING_IMPORT | MISSING_NAME | BAD_CALL


class Use(NamedTuple):
    """One place where the file relies on a name.

    kind       path               detail
    import     import …           None
    from       attr …             None
    read       attr …             None
    method     attr …             None; the attribute is called, or decorates
    call       call …             [line, column] of each keyword
    string     call …             None; an argument at this place may spell a name
    special    class …            the name of a special method that the class defines
    """

    kind: str
    line: int
    column: int
    guard: int
    path: Path
    detail: Any


class Reading(TypedDict):
    #: Paths that others share by number, as `slot N`.
    slots: list[Path]
    #: The fields of each `Use`, in the order in which the code runs.
    uses: list[list[Any]]
    #: Each is [the enclosing guard or -1, kind, …]: `test PATH OUTCOME`, `catch BITS`,
    #: `probed NAMES` or `lazy` (an annotation that is never evaluated).
    guards: list[list[Any]]
    #: By the number of an attribute's slot, what the file assigns to that attribute elsewhere.
    reassigned: dict[str, list[Path]]
    #: Attributes that the file patches by name, so that their values are unknown.
    patched: list[str]
