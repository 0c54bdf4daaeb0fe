"""Who is in a folder of uploads: each entry's name, owner and alias."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import count

from arena.bots.aliases import new_alias
from arena.bots.intake.advice import is_document
from arena.course.importing.bot_names import BotNames, is_cut
from arena.course.importing.download.parts import HandIn
from arena.course.roster import RosterRow, entry_key
from arena.model.names import MAX_NAME_LENGTH, file_stem, name_key, tidy_name
from arena.model.versions import Upload, Version
from arena_protocol.text import printable


@dataclass
class Candidate:
    """An upload, a row of the roster, or both."""

    name: str
    """Empty for a row that names no entry."""
    attempts: list[HandIn]
    """Oldest first. The last one counts."""
    row: RosterRow | None
    owner: str | None = None
    alias: str | None = None
    earlier: Upload | None = None
    bot: Version | None = None
    """A version of the bot that has this name already, if the name is this candidate's to use."""
    problem: str | None = None
    notes: list[str] = field(default_factory=list)
    private: str = ""
    """Who it is, if a download said so. Its name must then not be public."""
    times: list[RosterRow] = field(default_factory=list)
    """The rows that say when it came."""
    submitted: float | None = None
    late: bool = False

    @property
    def key(self) -> str:
        return name_key(self.name)

    @property
    def sent(self) -> HandIn | None:
        return self.attempts[-1] if self.attempts else None

    @property
    def entry(self) -> str:
        """What the organiser calls it."""
        if self.sent:
            return printable(self.sent.items[0])
        return printable(self.row.entry if self.row else self.name)


def list_files(
    files: Sequence[HandIn],
    rows: Sequence[RosterRow],
    names: BotNames,
    *,
    has_roster: bool,
    is_private: bool,
) -> list[Candidate]:
    """For entries that are known by their file's name alone."""
    candidates = _pair(_without_covering_letters(files), rows)
    expected = [each.entry for each in candidates if not each.sent]
    stems = {id(each): each.name for each in candidates}
    alike = defaultdict(list)
    for stem in stems.values():
        alike[name_key(tidy_name(stem))].append(stem)

    def claim(candidate: Candidate) -> tuple[bool, ...]:
        """Of several whose names are tidied to one, the best claim gets that name."""
        name, sent = tidy_name(candidate.name), candidate.sent
        is_proven = sent and alike[name_key(name)][1:] and names.has_played(name, sent)
        return not is_proven, not sent, name != candidate.name

    namesakes = defaultdict(list)
    for candidate in sorted(candidates, key=claim):
        stem, row = stems[id(candidate)], candidate.row
        if has_roster and row is None:
            near = get_close_matches(candidate.entry, expected, n=1)
            hint = f" Is it the roster's {near[0]}?" if near else ""
            candidate.notes.append(f"It is not on the roster.{hint}")
        candidate.times = [row] if row and row.submitted else []
        if stem:
            rivals = [each for each in alike[name_key(tidy_name(stem))] if each != stem]
            found = names.for_file(stem, candidate.sent, row.owner if row else None, rivals)
            candidate.name, note, candidate.problem = found
            candidate.notes += filter(None, [note])
            candidate.private = stem * (is_private or names.is_an_entrants(candidate.name))
        namesakes[candidate.key].append(candidate)
    for key, group in namesakes.items():
        one_owner = len({each.row.owner for each in group if each.row}) <= 1
        for candidate in group:
            candidate.earlier = names.earlier.get(key)
            _label(
                candidate, names.bots.get(key), may_change_owner=one_owner and key in names.imported
            )
    return candidates


def refuse_doubles(candidates: Sequence[Candidate]) -> None:
    namesakes = defaultdict(list)
    for candidate in candidates:
        if candidate.sent:
            namesakes[candidate.key].append(candidate)
    for sent in namesakes.values():
        entries = sorted((each.entry for each in sent), key=name_key)
        for candidate in sent * (len(sent) > 1):
            candidate.problem = (
                f"{len(sent)} entries have the same name: {', '.join(entries[:5])}. "
                "Keep one, or rename them."
            )


def _whole_name(stem: str) -> str:
    return name_key(tidy_name(stem, None))


def _without_covering_letters(files: Sequence[HandIn]) -> list[HandIn]:
    """alice.pdf beside alice.py is no second entry."""
    bots = {_whole_name(each.stems[0]) for each in files if not is_document(each.items[0])}
    return [
        each
        for each in files
        if not (is_document(each.items[0]) and _whole_name(each.stems[0]) in bots)
    ]


def _pair(files: Sequence[HandIn], rows: Sequence[RosterRow]) -> list[Candidate]:
    """Each with its whole stem for a name."""

    def stem_of(row: RosterRow) -> str:
        last = row.entry.replace("\\", "/").rstrip("/").rpartition("/")[2]
        keeps_dots = is_cut(last) and entry_key(last) == name_key(last)
        return file_stem(last, is_folder=keeps_dots) if last.strip(".") else ""

    # A team has a row for each member, and any of them may have the alias.
    teams = {(entry_key(row.entry), row.owner): row for row in rows}
    teams |= {(entry_key(row.entry), row.owner): row for row in rows if row.alias}
    rows = list(teams.values())
    exact = {entry_key(row.entry): row for row in rows if row.entry}
    named = {entry_key(each.items[0]) for each in files}
    likely = defaultdict(list)
    for key, row in exact.items():
        if key not in named:
            likely[_whole_name(stem_of(row))].append(row)
    sent = []
    for each in files:
        near = likely[_whole_name(each.stems[0])]
        found = exact.get(entry_key(each.items[0])) or (near[0] if len(near) == 1 else None)
        sent.append(Candidate(each.stems[0], [each], found))
    used = {candidate.row for candidate in sent}
    return sent + [Candidate(stem_of(row), [], row) for row in rows if row not in used]


def _label(candidate: Candidate, bot: Version | None, *, may_change_owner: bool) -> None:
    """The roster decides. Without a row, the owner and alias stay as they were."""
    source = candidate.row or (bot if may_change_owner else None) or candidate.earlier
    if source:
        candidate.owner, candidate.alias = source.owner, source.alias
    if bot is None:
        return
    if bot.owner and not may_change_owner and not same_owner(bot.owner, candidate.owner):
        candidate.problem = (
            f"The name {bot.name} belongs to another owner's bot. Rename the entry, or give it "
            "that owner in the roster."
        )
        return
    candidate.name, candidate.bot = bot.name, bot
    if candidate.row is None or (candidate.private and not candidate.alias):
        candidate.alias = bot.alias


def same_owner(one: str | None, other: str | None) -> bool:
    return name_key(one or "") == name_key(other or "")


def settle_aliases(candidates: Sequence[Candidate], bots: Mapping[str, Version]) -> None:
    """Number any public name that is taken. Showing the real name instead would give it away."""

    def wish(candidate: Candidate) -> str:
        return (candidate.alias or candidate.name)[:MAX_NAME_LENGTH].rstrip()

    def has_it_already(candidate: Candidate) -> bool:
        bot = candidate.bot
        return bot is not None and name_key(bot.alias or bot.name) == name_key(wish(candidate))

    taken = {name_key(bot.alias or "") for bot in bots.values()} | bots.keys()
    taken |= {name_key(wish(each)) for each in candidates}
    for candidate in candidates:
        if candidate.private and not candidate.alias and (candidate.sent or candidate.bot):
            earlier = candidate.earlier.alias if candidate.earlier else None
            candidate.alias = earlier or new_alias(taken, candidate.private)
            taken.add(name_key(candidate.alias))
    claimants = [each for each in candidates if each.bot or (each.sent and not each.problem)]
    relabelled = {each.key for each in claimants}
    holders = {name_key(bot.alias or bot.name): key for key, bot in bots.items()}
    holders = {public: key for public, key in holders.items() if key not in relabelled}
    wishes = {name_key(wish(each)) for each in claimants}
    for candidate in sorted(claimants, key=lambda each: (not has_it_already(each), not each.alias)):
        name = wish(candidate)
        if holders.setdefault(name_key(name), candidate.key) != candidate.key:
            numbered = (f"{name[: MAX_NAME_LENGTH - 5]} {number}" for number in count(2))
            candidate.alias = next(
                each for each in numbered if name_key(each) not in wishes.union(holders)
            )
            holders[name_key(candidate.alias)] = candidate.key
            candidate.notes.append(
                f"Another bot goes by {name} in public, so its alias is {candidate.alias}."
            )
        elif candidate.alias and candidate.alias != name:
            candidate.alias = name
            candidate.notes.append(f"Its alias is cut to {MAX_NAME_LENGTH} characters: {name}.")
