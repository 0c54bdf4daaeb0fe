"""From a download and a roster to the candidates of one import, with who is who stored."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from arena.course.importing.bot_names import BotNames, is_cut
from arena.course.importing.download.layouts import LAYOUTS
from arena.course.importing.download.parts import Download, Sender
from arena.course.importing.listing import Candidate, list_files, refuse_doubles, settle_aliases
from arena.course.importing.register import Register
from arena.course.importing.senders import Claim, Claims, record_owners, senders_of_files
from arena.course.matching import label_of
from arena.course.roster import RosterRow
from arena.errors import NotFound
from arena.model.names import name_key, tidy_name
from arena.model.versions import Enrolment, Version
from arena.store.store import Store
from arena.wording import some
from arena_protocol.text import printable


@dataclass(frozen=True)
class Candidates:
    all: list[Candidate]
    warnings: list[str]
    dropped: list[str]
    """Owners who had sent nothing, and are now part of another entrant."""


def list_candidates(
    store: Store,
    game: str,
    download: Download,
    rows: Sequence[RosterRow],
    reference: Sequence[str],
    place: str,
) -> Candidates:
    """Call it inside one write."""
    versions, uploads = store.bots.versions(), store.bots.uploads(game)
    sources = store.entrants.sources()
    names = BotNames(dict(sources), versions, uploads, reference, place)
    entrants = store.entrants.all()
    in_use = [each.owner for each in versions if each.owner]
    in_use += (each.owner for each in uploads if each.owner and each.status != "missing")
    in_use += (each.owner for each in entrants if names.of_owner(each.owner))
    register, files, senders = Register(entrants, in_use), list(download.loose), download.senders
    is_plain = download.layout == "plain"
    candidates, warnings, dropped = list[Candidate](), list[str](), list[str]()
    owned, enrolments = defaultdict(list), store.bots.enrolments(game)
    for enrolment in enrolments:
        owned[name_key(enrolment.version.owner or "")].append(enrolment.version)
    if key := name_key(download.owner):
        if key not in register.records:
            raise NotFound(printable(f"No entrant has the owner {download.owner!r}."))
        claim = Claim(register.records[key], senders)
        candidates = [_candidate(claim, register, names, owned[key], has_roster=False)]
    elif is_plain and (not rows or any(row.entry for row in rows)):
        record_owners(register, rows)
        candidates = list_files(files, rows, names, has_roster=bool(rows), is_private=False)
    else:
        by_file = senders_of_files(files, rows)
        senders = [*senders, *by_file]
        former = _former_bots(senders, names)
        claims = Claims(register, rows, senders)
        settled = claims.settle([(bot.owner if bot else None) or "" for bot in former])
        bots = {id(sender): bot for sender, bot in zip(senders, former, strict=True) if bot}
        for claim in settled:
            own = [bots[id(each)] for each in claim.senders if id(each) in bots]
            own = own[:1] or (owned[name_key(claim.record.owner)] if claim.record else [])
            candidates.append(_candidate(claim, register, names, own, has_roster=bool(rows)))
            for sender in claim.senders:
                if claim.record and any(sender is each for each in by_file):
                    names.keep(sender.attempts[0].stems[0], candidates[-1].name)
        candidates += list_files(files, [], names, has_roster=bool(rows), is_private=not is_plain)
        candidates.sort(key=lambda each: not each.sent)
        warnings = [
            *claims.warnings,
            *(_absences(enrolments, register, candidates) if rows else ()),
        ]
        dropped = register.drop_idle({claim.record for claim in settled if claim.record})
    refuse_doubles(candidates)
    settle_aliases(candidates, names.bots)
    if not download.owner:
        store.entrants.save(register.entrants())
    if names.sources != sources:
        store.entrants.set_sources(names.sources)
    return Candidates(candidates, [*download.warnings, *warnings], dropped)


def _absences(
    enrolments: Sequence[Enrolment], register: Register, candidates: Sequence[Candidate]
) -> Iterator[str]:
    """Warns of the bots that play on, though a download with its roster has nothing of theirs."""
    sent = {name_key(each.owner or ""): bool(each.sent) for each in candidates}
    here = {n for key, each in register.records.items() if key in sent for n in each.members}
    silent, gone = list[str](), list[str]()
    for bot in (each.version for each in enrolments if not each.retired):
        record = register.records.get(key := name_key(bot.owner or ""))
        if (
            record
            and not sent.get(key)
            and any(register.people[n].on_roster for n in record.members)
        ):
            (gone if here.isdisjoint(record.members) else silent).append(printable(bot.name))
    for bots, why in ((silent, "Not in this download"), (gone, "No longer on the roster")):
        if bots:
            yield (
                f"{why}, but still enrolled, and so ranked and marked: {some(bots, 10)}. "
                "`arena retire` takes a bot out."
            )


def _former_bots(senders: Sequence[Sender], names: BotNames) -> list[Version | None]:
    """The bot that each one's files became when they were imported as plain entries."""
    bots = {
        key: names.bots[key]
        for key in names.imported
        if key in names.bots and not names.is_an_entrants(key)
    }
    by_canvas_id = {
        ("canvas", parts["id"]): bot
        for bot in sorted(bots.values(), key=lambda each: each.id)
        if (parts := re.fullmatch(LAYOUTS["canvas"].pattern, bot.name))
    }
    stems = [stem for each in senders for sent in each.attempts for stem in sent.stems]

    def former(sender: Sender) -> Version | None:
        for sent in reversed(sender.attempts):
            for stem in sent.stems:
                name = names.known(stem)
                bot = bots.get(name_key(name or tidy_name(stem)))
                if bot and (
                    name or not is_cut(stem) or names.came_from(bot.name, stem, sent, stems)
                ):
                    return bot
        return next(filter(None, map(by_canvas_id.get, sender.people[0].ids)), None)

    found = [former(each) if bots else None for each in senders]
    uses = Counter(bot.name for bot in found if bot)
    return [bot if bot and uses[bot.name] == 1 else None for bot in found]


def _candidate(
    claim: Claim, register: Register, names: BotNames, own: Sequence[Version], *, has_roster: bool
) -> Candidate:
    """`own` are the bots that may be this entrant's already."""
    record, senders = claim.record, claim.senders
    senders = senders[:1] if all(each.is_copy for each in senders) else senders
    attempts = [sent for each in senders for sent in each.attempts]
    row = claim.rows[0] if claim.rows else None
    candidate = Candidate("", attempts, row, problem=claim.problem, notes=claim.notes)
    if record is None:
        candidate.private = label_of(senders[0].people[0])
        candidate.name = names.unused(_slug(attempts[-1].stems[0]))
        return candidate
    if senders[1:] and all(sent.serial for sent in attempts):
        attempts.sort(key=lambda sent: sent.serial or 0)
        candidate.notes.append(f"{len(senders)} of its members sent an upload. The latest counts.")
    elif senders[1:]:
        entries = ", ".join(printable(each.attempts[-1].items[0]) for each in senders[:5])
        candidate.problem = f"Nothing says which of its uploads is the latest: {entries}. Keep one."
    if has_roster and row is None:
        candidate.notes.append("It is not on the roster.")
    if not claim.by_name:
        candidate.times = [each for each in claim.rows if each.submitted]
    name = names.of_owner(record.owner) or (own[0].name if len(own) == 1 else None)
    bot = names.bots.get(name_key(name or ""))
    if bot and bot.owner and name_key(bot.owner) != name_key(record.owner) and bot not in own:
        name = bot = None  # It has been given to someone else.
    if attempts:
        name = name or names.unused(_slug(record.owner))
        names.give_owner(record.owner, name)
    record.alias = next((each.alias for each in claim.rows if each.alias), record.alias)
    candidate.name, candidate.owner, candidate.bot = name or "", record.owner, bot
    candidate.alias = record.alias or (bot.alias if bot else None)
    candidate.earlier = names.earlier.get(candidate.key)
    people = (register.people[number] for number in record.members)
    candidate.private = " ".join([record.owner, *map(label_of, people)])
    return candidate


def _slug(text: str) -> str:
    return "-".join(tidy_name(text, None).lower().split())
