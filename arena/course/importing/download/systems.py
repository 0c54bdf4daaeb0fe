"""What each system needs beyond a pattern."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress

from arena.bots.intake.convention import is_script
from arena.bots.intake.entry_point import is_manifest
from arena.bots.intake.handed_in import peek
from arena.course.importing.download.parts import Piece, Top

_NUMBERED = re.compile(r"(.+)-\d{1,3}(\.\w+|)")
_RECEIPT_NAME = re.compile(r"[^:\n]+: *(.*?) *\(([^()\n]+)\) *$", re.MULTILINE)
_RECEIPT_FILE = re.compile(r"^[ \t]+[^:\n]+: (.+)\n(?=[ \t]+[^:\n]+: (.+))", re.MULTILINE)
_CLONED = re.compile(r"(.+-)submissions\b.*")
_CLONED_BY_ASSISTANT = re.compile(r".+-\d\d-\d\d-\d{4}(-\d\d){3}")


def are_canvas_ids(pieces: list[Piece], top: Top) -> bool:
    """Unlike the parts of a date, they differ from person to person and from file to file."""
    files = [each for each in pieces if not each.skip]
    ids, names = {each.id for each in pieces}, {each.name for each in pieces}
    is_dated = any(re.fullmatch(r"20\d\d \d\d?", f"{each.id} {each.serial}") for each in files)
    serials = {each.serial for each in files}
    return (
        2 * len(ids) > len(names) and not is_dated and 2 * len(serials) >= len(files) + bool(files)
    )


def drop_canvas_suffixes(pieces: list[Piece], top: Top) -> None:
    """A second upload of helper.py becomes helper-1.py. But layer-1.npy may be its real name."""
    by_sender = defaultdict(list)
    for piece in pieces:
        piece.is_anonymous = piece.id.startswith("anon_")
        by_sender[piece.id].append(piece)
    for own in by_sender.values():
        found = [(each, _NUMBERED.fullmatch(each.file)) for each in own]
        numbered = [(each, match[1] + match[2]) for each, match in found if match]
        if not numbered:
            continue
        code = "\n".join(peek(each.item, each.node) for each in own[:50] if _is_code(each.file))
        uses = Counter(plain for _, plain in numbered)
        for piece, plain in numbered:
            is_series = uses[plain] > 1 and plain not in code and not _is_code(plain)
            is_zip = plain.lower().endswith(".zip")
            if is_script(plain) or (piece.file not in code and (is_zip or not is_series)):
                piece.file = plain


def _is_code(name: str) -> bool:
    plain = _NUMBERED.sub(r"\1\2", name)
    return is_script(plain) or is_manifest(plain) or plain.endswith((".js", ".java", ".c"))


def drop_stand_in_names(pieces: list[Piece], top: Top) -> None:
    """In anonymous marking, Moodle calls everyone "Participant", in the course's language."""
    names, ids = {each.name for each in pieces}, {each.id for each in pieces}
    if names == {"Participant"} or (len(names) == 1 < len(ids) and " " not in min(names)):
        for piece in pieces:
            piece.name, piece.is_anonymous = "", True


def read_receipts(pieces: list[Piece], top: Top) -> None:
    """A name starts with the assignment and the login, and either may hold an underscore."""
    people, originals = {}, dict[str, str]()
    for piece in pieces:
        receipt = peek(piece.item, piece.node) if piece.skip else ""
        if (who := _RECEIPT_NAME.match(receipt)) and piece.id.endswith(f"_{who[2]}"):
            people[piece.id] = who[2], who[1]
        originals |= {stored: original for original, stored in _RECEIPT_FILE.findall(receipt)}
    assignments = {head.removesuffix(login) for head, (login, _) in people.items()}
    heads = {each.id for each in pieces}
    assignments = assignments or {_start(heads, top.logins, "_") or _shared_start(heads, "_")}
    for piece in pieces:
        start = max(filter(piece.id.startswith, assignments), key=len, default="")
        login = piece.id.removeprefix(start) if start else piece.id.rpartition("_")[2]
        piece.id, piece.name = people.get(piece.id, (login, ""))
        if "/" not in (original := originals.get(piece.item, piece.file)):
            piece.file = original


def are_repositories(pieces: list[Piece], top: Top) -> bool:
    return any(_classroom_logins(pieces, top))


def drop_assignment(pieces: list[Piece], top: Top) -> None:
    """A repository is named for the assignment, and then for a login or a team."""
    logins = _classroom_logins(pieces, top)
    start = _shared_start((each.item for each in pieces), "-")
    for piece, login in zip(pieces, logins, strict=True):
        piece.id = login if any(logins) else piece.item.removeprefix(start)
        piece.repository = piece.item


def _classroom_logins(pieces: list[Piece], top: Top) -> list[str]:
    """Empty for what is not one of the repositories."""
    inside: dict[str, list[str]] = {}
    for piece in pieces:
        with suppress(OSError):
            if (children := piece.node.children()) is not None:
                inside[piece.item] = list(children)
    clones = [item for item, names in inside.items() if ".git" in names]
    start = _assignment([item.casefold() for item in inside], len(clones), top)

    def login(item: str) -> str:
        if item.casefold() in top.repositories:
            return top.repositories[item.casefold()]
        if _CLONED_BY_ASSISTANT.fullmatch(top.name) and clones:
            return item
        return item[len(start) :] if start and item.casefold().startswith(start) else ""

    return [login(each.item) if each.item in inside else "" for each in pieces]


def _assignment(folders: list[str], clones: int, top: Top) -> str:
    """What the repositories' names start with, or nothing if these seem to be no repositories."""

    def fitting(start: str) -> int:
        return sum(each.startswith(start) for each in folders) if start else 0

    if (cloned := _CLONED.fullmatch(top.name.casefold())) and fitting(cloned[1]):
        return cloned[1]
    if len(folders) == 1 and not clones and _CLONED.fullmatch(folders[0]):
        return ""  # They are inside it.
    starts = [
        _start(folders, top.logins, "-") if clones or folders[1:] else "",
        _shared_start(folders, "-") if clones == len(folders) > 1 else "",
        *sorted({name.removesuffix(login) for name, login in top.repositories.items()}),
    ]
    best = max((each for each in starts if each.endswith("-")), key=fitting, default="")
    return best if 2 * fitting(best) > len(folders) else ""


def _start(names: Collection[str], logins: Collection[str], separator: str) -> str:
    """What stands before a known login in most of the names."""
    starts = Counter(
        name[: at + 1]
        for name in names
        for at, letter in enumerate(name)
        if letter == separator and name[at + 1 :].casefold() in logins
    )
    best = max(starts, key=lambda start: (starts[start], -len(start)), default="")
    return best if 2 * starts[best] > len(names) else ""


def _shared_start(names: Iterable[str], separator: str) -> str:
    shared = os.path.commonprefix(list(names))  # noqa: RUF071 (they are not paths)
    return shared[: shared.rfind(separator) + 1]
