"""Who made each of a Gradescope export's submissions, and when."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from arena.bots.intake.archive import damage_refused
from arena.course.importing.download.parts import Piece, Top, read_time
from arena.errors import HostError, InvalidInput
from arena.model.entrants import Person
from arena.model.limits import MEGABYTE
from arena.model.names import name_key

METADATA = "submission_metadata.yml"
MAX_METADATA_BYTES = 512 * MEGABYTE

_MAX_SECTION = 20_000
_SUBMISSION = re.compile(r"(submission_\d+):")
_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T][\d:.]+( ?(Z|UTC|[-+][\d:]+))?")
_KEY = re.compile(r"  :?(\w+):")


def read_metadata(pieces: list[Piece], top: Top) -> None:
    try:
        import yaml
    except ImportError:
        raise HostError(
            "A Gradescope export needs PyYAML: pip install 'startups-arena[course]'"
        ) from None
    node = top.items[METADATA].follow(METADATA) if METADATA in top.items else None
    if node is None or node.size() > MAX_METADATA_BYTES:
        raise InvalidInput(
            f"{METADATA} is missing, or is larger than the limit of "
            f"{MAX_METADATA_BYTES // MEGABYTE} MB. Export the submissions again."
        )
    with damage_refused(METADATA, "Export the submissions again."), node.as_file() as path:
        sections = _sections(path)
    for piece in pieces:
        try:
            # This loader makes text alone, so 007 keeps its zeros.
            (submitters,) = yaml.load(sections[piece.item, "submitters"], yaml.BaseLoader).values()
            piece.people = list(map(_person, submitters))
        except (yaml.YAMLError, AttributeError, TypeError, ValueError, RecursionError):
            piece.people = []
        # Ruby may write a time as an object, with links to other sections. Its first time is UTC.
        if time := _TIME.search(sections[piece.item, "created_at"]):
            piece.time = read_time(time[0])
        if not (piece.people and all(each.name or each.ids for each in piece.people)):
            piece.people = []
            piece.problem = f"{METADATA} does not say who sent it. Export the submissions again."


def _sections(path: Path) -> defaultdict[tuple[str, str], str]:
    """Each submission's submitters and time. The rest is the autograder's: long, and often not
    valid YAML as a whole."""
    sections, name, key = defaultdict[tuple[str, str], str](str), "", ""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        while line := file.readline(_MAX_SECTION):
            if found := _SUBMISSION.match(line):
                name, key = found[1], ""
            elif found := _KEY.match(line):
                key = found[1]
            is_wanted = key in ("submitters", "created_at") and line.startswith(" ")
            if is_wanted and len(sections[name, key]) < _MAX_SECTION:
                sections[name, key] += line
    return sections


def _person(submitter: Any) -> Person:
    facts = {key.lstrip(":"): value for key, value in submitter.items()}
    ids = {(kind, name_key(facts.get(kind, ""))) for kind in ("sid", "email")}
    name = " ".join(facts.get("name", "").split())
    return Person(name, frozenset(each for each in ids if each[1] not in ("", "~", "null")))
