"""How each course system names the files of a download, and what else it says of their senders."""

import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from arena.bots.manifest import is_manifest
from arena.bots.tree import Node, is_script
from arena.bots.zips import damage_refused
from arena.course.matching import MOODLE, letters, rotations
from arena.course.times import read_time
from arena.errors import BotRejected, InvalidInput, missing_extra
from arena.model.entrants import Person
from arena.model.names import name_key
from arena.model.snapshot import MEGABYTE
from arena.text_files import plain_text

METADATA = "submission_metadata.yml"
MAX_METADATA_BYTES = 512 * MEGABYTE

# From the eighth upload of a name, Canvas adds a UUID. Either goes before all the extensions.
_NUMBERED = re.compile(
    r"(?P<stem>.+)-(\d{1,3}|(?P<uuid>[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}))"
    r"(?P<extensions>(\.[A-Za-z][A-Za-z\d]*)*\.\w*|)"
)
_CANVAS_FILE = r"((?P<serial>\d{1,18})_(?P<file>.+)|(?P<skip>text|link)\.html)"
_LIKE_AN_ID = re.compile(r"[A-Za-z]{0,3}\d{5,}|[a-z]+\d+")
_SOURCES = (".js", ".mjs", ".java", ".c", ".cc", ".cpp", ".h", ".hpp", ".rs", ".go")
# Entrants write comments into their receipts, so neither of these may backtrack.
_RECEIPT_NAME = re.compile(r"[^:\n]++:(.{0,300})\(([^()\n]++)\) *+$", re.MULTILINE)
_RECEIPT_FILE = re.compile(r"^[ \t]++[^:\n]++: (.++)\n(?=[ \t]++[^:\n]++: (.++))", re.MULTILINE)
_CLONED = re.compile(r"(.+-)submissions\b.*")
_CLONED_BY_ASSISTANT = re.compile(r".+-\d\d-\d\d-\d{4}(-\d\d){3}")
_YAML_KEY = re.compile(r"(submission_\d+):|  :?(\w+):")
_YAML_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T][\d:.]+( ?(Z|UTC|[-+][\d:]+))?")
_MAX_SECTION, _MAX_BRACKETS = 20_000, 50


@dataclass(frozen=True)
class Top:
    """The folder in which the uploads lie side by side."""

    name: str
    items: Mapping[str, Node]
    repositories: Mapping[str, str]
    """The login or team of each repository that the roster names, or that came before."""
    logins: Collection[str]
    """Those on the roster."""
    people: Sequence[Person]
    """On the roster, or known from before."""


@dataclass
class Piece:
    """One file or folder of a download, with what its name says."""

    item: str
    node: Node
    id: str = ""
    name: str = ""
    file: str = ""
    """As its sender called it. Empty for a folder of files."""
    attempt: int = 0
    serial: int | None = None
    """Higher for whatever the system received later, in any assignment."""
    time: datetime | None = None
    late: bool | None = None
    """None if the system does not say."""
    skip: bool = False
    """A receipt, or online text."""
    is_anonymous: bool = False
    repository: str = ""
    people: Sequence[Person] = ()
    other_id: str = ""
    """A login or a student number that was part of the name."""
    problem: str | None = None
    """Why its sender is unknown."""
    disorder: str | None = None
    """Why its place among their attempts is unknown."""
    note: str = ""


@dataclass(frozen=True)
class Layout:
    title: str
    pattern: str
    """For a whole name. Its groups are fields of a Piece."""
    id_kind: str
    complete: Callable[[list[Piece], Top], None] = lambda pieces, top: None
    """Adds what the names do not say."""
    is_likely: Callable[[list[Piece], Top], bool] = lambda pieces, top: True
    """For a pattern that ordinary names can fit too."""
    split: Callable[[list[Piece], Top], None] = lambda pieces, top: None
    """Comes first, and settles names that fit the pattern in two ways."""


def skim(data: bytes) -> str:
    """For searching or comparing what need not be text."""
    return plain_text(data.decode(json.detect_encoding(data), "replace"))


def _peek(piece: Piece) -> str:
    """A small file's text, or nothing. Whatever is wrong with it shows when the entry is read."""
    with suppress(BotRejected, OSError), damage_refused(piece.item):
        file = piece.node.follow(piece.item)
        if file and file.children() is None and file.size() <= MEGABYTE:
            return skim(file.read())
    return ""


def _complete_moodle(pieces: list[Piece], top: Top) -> None:
    """In anonymous marking, Moodle calls everyone "Participant", in the course's language."""
    names, ids = {each.name for each in pieces}, {each.id for each in pieces}
    if names == {"Participant"} or (len(names) == 1 < len(ids) and " " not in min(names)):
        for piece in pieces:
            piece.name, piece.is_anonymous = "", True


def _complete_blackboard(pieces: list[Piece], top: Top) -> None:
    """A name starts with the assignment and the login, and either may hold an underscore."""
    people, originals = {}, dict[str, str]()
    for piece in pieces:
        receipt = _peek(piece) if piece.skip else ""
        if (who := _RECEIPT_NAME.match(receipt)) and piece.id.endswith(f"_{who[2]}"):
            people[piece.id] = who[2], "" if "\ufffd" in who[1] else who[1].strip()
        for original, stored in _RECEIPT_FILE.findall(receipt):
            originals[stored.strip()] = original.strip()
    assignments = {head.removesuffix(login) for head, (login, _) in people.items()}
    heads = {each.id for each in pieces}
    assignments = assignments or {_start(heads, top.logins, "_") or _shared_start(heads, "_")}
    for piece in pieces:
        start = max(filter(piece.id.startswith, assignments), key=len, default="")
        login = piece.id.removeprefix(start) if start else piece.id.rpartition("_")[2]
        piece.id, piece.name = people.get(piece.id, (login, ""))
        if "/" not in (original := originals.get(piece.item.strip(), "")):
            piece.file = original or piece.file


def _split_canvas(pieces: list[Piece], top: Top) -> None:
    """In team_1_4711_905_bot.py, the 1 ends a group's name. In ito_4711_905_2_bot.py, the 2 starts
    a file's. Canvas keeps a number out of the middle of a name, so there is no third way."""
    ids = {value for person in top.people for kind, value in person.ids if kind == "canvas"}
    teams = {letters(person.team) for person in top.people}
    rests = [None if each.late else re.fullmatch(_CANVAS_FILE, each.file) for each in pieces]
    ids |= {each.id for each, rest in zip(pieces, rests, strict=True) if not rest}
    numbers = defaultdict(set)
    for piece in pieces:
        numbers[piece.name].add(piece.id)
    for piece, rest in zip(pieces, rests, strict=True):
        if not (rest and piece.id.isdecimal()):
            continue
        name, user = f"{piece.name}_{piece.id}".lstrip("_"), str(piece.serial)
        is_group = letters(name) in teams or (user in ids and piece.id not in ids)
        if not is_group and piece.id not in ids:
            is_series = len(numbers[piece.name]) > 1
            is_group = len(piece.id) <= 2 + is_series and len(piece.id) < len(user)
            is_group &= bool(rest["skip"]) or int(rest["serial"]) > int(user)
            if is_group:
                piece.note = f"{name} is taken for a group's name. The roster would confirm that."
        if is_group:
            piece.name, piece.id, piece.file = name, user, rest["file"] or ""
            piece.skip, piece.serial = bool(rest["skip"]), int(rest["serial"] or 0) or None


def _are_canvas_ids(pieces: list[Piece], top: Top) -> bool:
    """Unlike the parts of a date, they differ from person to person and from file to file."""
    files = [each for each in pieces if not each.skip]
    ids, names = {each.id for each in pieces}, {each.name for each in pieces}
    is_dated = any(re.fullmatch(r"20\d\d \d\d?", f"{each.id} {each.serial}") for each in files)
    serials = {each.serial for each in files}
    return (
        2 * len(ids) > len(names) and not is_dated and 2 * len(serials) >= len(files) + bool(files)
    )


def _complete_canvas(pieces: list[Piece], top: Top) -> None:
    """A second upload of helper.py becomes helper-1.py. But layer-1.npy may be its real name."""
    by_sender = defaultdict(list)
    for piece in pieces:
        piece.is_anonymous = piece.id.startswith("anon_")
        by_sender[piece.id].append(piece)
    for own in by_sender.values():
        numbered = [(each, found) for each in own if (found := _NUMBERED.fullmatch(each.file))]
        if not numbered:
            continue
        code = "\n".join(_peek(each) for each in own[:50] if _is_code(each.file))
        uses = Counter(_unnumbered(each.file) for each, _ in numbered)
        for piece, found in numbered:
            plain = _unnumbered(piece.file)
            is_series = uses[plain] > 1 and plain not in code and not _is_code(plain)
            is_added = found["uuid"] or plain.lower().endswith(".zip") or not is_series
            if is_script(plain) or (piece.file not in code and is_added):
                piece.file = plain


def _unnumbered(name: str) -> str:
    found = _NUMBERED.fullmatch(name)
    return found["stem"] + found["extensions"] if found else name


def _is_code(name: str) -> bool:
    plain = _unnumbered(name)
    return is_script(plain) or is_manifest(plain) or plain.endswith(_SOURCES)


def _complete_brightspace(pieces: list[Piece], top: Top) -> None:
    """Each site chooses how names are written: either way round, and perhaps with a login or a
    student number. A group's name comes before that of the member who sent the upload."""
    known = {value for person in top.people for _, value in person.ids if not value.isdecimal()}
    names = defaultdict(set)
    for person in top.people:
        for spelling in rotations(person.name):
            names[spelling].add(person.name)
    teams = {letters(person.team) for person in top.people} - {""}
    for piece in pieces:
        first, *others = piece.name.split(" - ")
        if letters(first) in teams or (others and not _LIKE_AN_ID.fullmatch(first)):
            piece.name = first
            continue
        words = re.split(r"[ _]+", piece.name.replace(" - ", " "))
        for at in (0, -1):
            if words[1:] and (words[at] in known or _LIKE_AN_ID.fullmatch(words[at])):
                piece.other_id = words.pop(at)
        last, _, given = " ".join(words).partition(", ")
        piece.name = f"{given} {last}".strip()
        if len(found := names[letters(piece.name)]) == 1:
            (piece.name,) = found


def _complete_gradescope(pieces: list[Piece], top: Top) -> None:
    node = top.items[METADATA].follow(METADATA) if METADATA in top.items else None
    if node is None or node.size() > MAX_METADATA_BYTES:
        raise InvalidInput(
            f"{METADATA} is missing, or is larger than the limit of "
            f"{MAX_METADATA_BYTES // MEGABYTE} MB. Export the submissions again."
        )
    sections = {(each.item, key): "" for each in pieces for key in ("submitters", "created_at")}
    with damage_refused(METADATA, "Export the submissions again."), node.as_file() as path:
        _fill_sections(sections, path)
    for piece in pieces:
        piece.people = _submitters(sections[piece.item, "submitters"])
        if not piece.people:
            piece.problem = f"{METADATA} does not say who sent it. Export the submissions again."
        # Ruby may write a time as an object, with links to other sections. Its first time is UTC.
        if time := _YAML_TIME.search(sections[piece.item, "created_at"]):
            piece.time = read_time(time[0])


def _fill_sections(sections: dict[tuple[str, str], str], path: Path) -> None:
    """The rest of the file is the autograder's: long, and often not valid YAML as a whole."""
    at = "", ""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        while line := file.readline(_MAX_SECTION):
            if found := _YAML_KEY.match(line):
                at = found[1] or at[0], found[2] or ""
            if at in sections and len(sections[at]) < _MAX_SECTION:
                sections[at] += line


def _submitters(section: str) -> list[Person]:
    try:
        import yaml
    except ImportError:
        raise missing_extra("A Gradescope export", "course") from None

    def person(submitter: Any) -> Person:
        facts = {key.lstrip(":"): value for key, value in submitter.items()}
        ids = {(kind, name_key(facts.get(kind, ""))) for kind in ("sid", "email")}
        name = " ".join(facts.get("name", "").split())
        return Person(name, frozenset(each for each in ids if each[1] not in ("", "~", "null")))

    # Only brackets and aliases can make a short text slow to parse, or long once it is parsed.
    if len(section) < _MAX_SECTION and sum(map(section.count, "[{*")) <= _MAX_BRACKETS:
        with suppress(yaml.YAMLError, AttributeError, TypeError, ValueError, RecursionError):
            # This loader makes text alone, so 007 keeps its zeros.
            (submitters,) = yaml.load(section, yaml.BaseLoader).values()
            people = list(map(person, submitters))
            return people if all(each.name or each.ids for each in people) else []
    return []


def _complete_classroom(pieces: list[Piece], top: Top) -> None:
    """A repository is named for the assignment, and then for a login or a team."""
    logins = _classroom_logins(pieces, top)
    start = _shared_start((each.item for each in pieces), "-")
    for piece, login in zip(pieces, logins, strict=True):
        piece.id = login if any(logins) else piece.item.removeprefix(start)
        piece.repository = piece.item


def _classroom_logins(pieces: list[Piece], top: Top) -> list[str]:
    """Empty for what is not one of the repositories."""
    is_clone: dict[str, bool] = {}
    for piece in pieces:
        with suppress(OSError):
            if (children := piece.node.children()) is not None:
                is_clone[piece.item] = ".git" in children
    clones = sum(is_clone.values())
    start = _assignment([item.casefold() for item in is_clone], clones, top)

    def login(item: str) -> str:
        if item.casefold() in top.repositories:
            return top.repositories[item.casefold()]
        if _CLONED_BY_ASSISTANT.fullmatch(top.name) and clones:
            return item
        return item[len(start) :] if start and item.casefold().startswith(start) else ""

    return [login(each.item) if each.item in is_clone else "" for each in pieces]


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


LAYOUTS = {
    "moodle": Layout(
        "Moodle",
        r"(?P<name>.+?)(_(?P<id>\d+))?_assignsubmission_(file_?(?P<file>.*)|(?P<skip>.+))",
        MOODLE,
        _complete_moodle,
    ),
    "blackboard": Layout(
        "Blackboard",
        r"(?P<id>(?>.+?_).+?)_[^_\d]+_(?P<time>\d{4}(-\d\d){5})((?P<skip>\.txt)|_(?P<file>.+))",
        "login",
        _complete_blackboard,
    ),
    "brightspace": Layout(
        "Brightspace",
        r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- "
        r"(?P<time>[^-]{3,30}?\d{4} \d\d?:?\d\d(\s?[AaPp][Mm])?)( - (?P<file>.+))?",
        "id",
        _complete_brightspace,
    ),
    "canvas": Layout(
        "Canvas",
        r"((?P<name>[^\s.]*?)_)??(?P<late>LATE_|late_)?(?P<id>\d+|anon_\w{5})_" + _CANVAS_FILE,
        "canvas",
        _complete_canvas,
        _are_canvas_ids,
        _split_canvas,
    ),
    "gradescope": Layout(
        "Gradescope",
        r"submission_(?P<id>(?P<serial>\d{1,18}))|(?P<skip>submission_metadata\.yml)",
        "id",
        _complete_gradescope,
        lambda pieces, top: METADATA in top.items,
    ),
    "classroom": Layout(
        "GitHub Classroom",
        r"(?P<id>[\w.-]+)",
        "github",
        _complete_classroom,
        lambda pieces, top: any(_classroom_logins(pieces, top)),
    ),
}
