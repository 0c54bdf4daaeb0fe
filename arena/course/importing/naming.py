"""Which bot each candidate's upload goes to, and its owner and alias.

A bot is named for its entrant, or else for its file. That name may be cut, tidied or numbered, so
the home keeps the whole one, the bot's source, and only the source says whose the bot is.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import count

from arena.course.entrants import Record
from arena.course.importing.download import Sender
from arena.course.importing.layouts import LAYOUTS
from arena.course.importing.people import Candidate
from arena.model.aliases import new_alias
from arena.model.names import MAX_NAME_LENGTH, is_cut, name_key, same_name, tidy_name
from arena.model.versions import Version
from arena.store.home import Store
from arena.wording import storable

_RESERVED_SUFFIX = "-entry"


class BotNames:
    def __init__(self, store: Store, game: str, reference: Collection[str]) -> None:
        """`reference` has the names of the reference bots."""
        self._store, self._sources = store, store.entrants.sources()
        self._bots = {name_key(each.name): each for each in store.bots.versions()}
        self._owned = defaultdict(list)
        for each in store.bots.enrolments(game):
            self._owned[name_key(each.version.owner or "")].append(each.version)
        uploads = [each for each in store.bots.uploads(game) if each.name]
        self._imported = {name_key(each.name): each for each in uploads if each.version_id}
        self._earlier = {name_key(each.name): each for each in uploads} | self._imported
        self._labelled = {key for key, each in self._earlier.items() if each.owner or each.alias}
        own = {key: "reference" for key in map(name_key, reference) if key not in self._imported}
        self._reserved = own | {key: "sample" for key, bot in self._bots.items() if bot.sample}
        self._held = set(map(name_key, self._sources.values()))
        # An entrant's source is their owner after a slash, which no file's name holds.
        self._private = {name_key(bot) for key, bot in self._sources.items() if key.startswith("/")}
        self._given: set[str] = set()

    def recall(self, senders: Sequence[Sender]) -> None:
        """Files that came as plain entries keep their bot, once it is known who sent them."""
        keys = (self._imported.keys() & self._bots.keys()) - self._private
        by_canvas_id = {
            ("canvas", parts["id"]): bot
            for bot in sorted((self._bots[key] for key in keys), key=lambda each: each.id)
            if (parts := re.fullmatch(LAYOUTS["canvas"].pattern, bot.name))
        }

        def former(sender: Sender) -> Version | None:
            for stem in (stem for sent in reversed(sender.attempts) for stem in sent.stems()):
                if (key := name_key(self._source(stem) or tidy_name(stem, None))) in keys:
                    return self._bots[key]
            ids = (id for person in sender.people[:1] for id in person.ids)
            return next(filter(None, map(by_canvas_id.get, ids)), None)

        found = {each: former(each) for each in senders if keys}
        uses = Counter(bot.name for bot in found.values() if bot)
        for sender, bot in found.items():
            sender.bot = bot if bot and uses[bot.name] == 1 else None

    def give(self, candidates: Sequence[Candidate]) -> None:
        """Call it in the write in which these names were read."""
        before, files = dict(self._sources), []
        for each in candidates:
            if each.record:
                self._name_for_entrant(each, each.record)
            elif each.sent and not each.stem:  # It is unclear whose it is.
                each.name = self._unused(_slug(each.sent.stems()[0]))
            else:
                files.append(each)
        # Of several that are tidied to one name, the best claim gets it.
        files.sort(
            key=lambda c: (not self._source(c.stem), not c.sent, tidy_name(c.stem) != c.stem)
        )
        for each in filter(lambda each: each.stem, files):
            self._name_for_file(each)
        owners: dict[str, set[str]] = defaultdict(set)
        for each in files:
            owners[each.key].update(row.owner for row in each.rows)
        for each in files:
            self._label(each, is_ours=len(owners[each.key]) <= 1 and each.key in self._imported)
        _refuse_doubles(candidates)
        self._settle_aliases(candidates)
        if self._sources != before:
            self._store.entrants.set_sources(self._sources)

    def _source(self, whole: str) -> str | None:
        return self._sources.get(storable(name_key(whole)))

    def _keep(self, whole: str, name: str) -> None:
        self._sources[storable(name_key(whole))] = name
        self._held.add(name_key(name))

    def _unused(self, wish: str) -> str:
        wish = tidy_name(wish)
        for number in count(1):
            suffix = f"-{number}" if number > 1 else ""
            key = name_key(name := wish[: MAX_NAME_LENGTH - len(suffix)].rstrip(" .") + suffix)
            used = self._held, self._given, self._bots, self._reserved, self._labelled
            if not any(key in each for each in used):
                break
        self._given.add(key)
        return name

    def _name_for_entrant(self, candidate: Candidate, record: Record) -> None:
        source = f"/{name_key(record.owner)}"
        own = [each.bot for each in candidate.senders if each.bot][:1] or self._owned[source[1:]]
        name = self._source(source) or (own[0].name if len(own) == 1 else "")
        bot = self._bots.get(name_key(name))
        if bot and bot.owner and not same_name(bot.owner, record.owner) and bot not in own:
            name, bot = "", None  # It has been given to someone else.
        if candidate.sent:
            name = name or self._unused(_slug(record.owner))
            self._private.add(name_key(name))
            for whole in filter(None, [source, *(each.stem for each in candidate.senders)]):
                self._keep(whole, name)
        candidate.name, candidate.owner, candidate.bot = name, record.owner, bot
        candidate.alias = record.alias or (bot.alias if bot else None)
        candidate.earlier = self._earlier.get(candidate.key)

    def _name_for_file(self, candidate: Candidate) -> None:
        stem, name = candidate.stem, tidy_name(candidate.stem)
        if kind := self._reserved.get(name_key(name)):
            name = name[: MAX_NAME_LENGTH - len(_RESERVED_SUFFIX)] + _RESERVED_SUFFIX
            candidate.notes.append(f"{tidy_name(stem)} is a {kind} bot, so this one is {name}.")
        key, owner = name_key(name), candidate.rows[0].owner if candidate.rows else None
        holder = self._bots.get(key) or self._earlier.get(key)
        is_owners = owner and holder and same_name(owner, holder.owner)
        is_taken = key in self._held or (holder and is_cut(stem))
        if known := self._source(stem):
            candidate.name = known
        elif key not in self._given and (is_owners or not is_taken):
            candidate.name = name
        else:
            has_no_source = key in self._bots and key not in self._held and key not in self._given
            candidate.name = self._unused(name)
            if candidate.sent and has_no_source and not (owner and self._bots[key].owner):
                candidate.problem = (
                    f"Its name is cut to {name}, the name of a bot that may be someone else's. If "
                    "that one has an owner, give a roster with this one's. Or rename this one: "
                    f"to {name} if it is the same entrant's, or else to another name."
                )
            elif candidate.sent:
                note = (
                    f"Another entry is named {name} once tidied, so this one is {candidate.name}."
                )
                candidate.notes.append(note)
        if known or candidate.sent:
            self._given.add(candidate.key)
        if not candidate.problem and (candidate.sent or is_cut(stem)):
            self._keep(stem, candidate.name)

    def _label(self, candidate: Candidate, *, is_ours: bool) -> None:
        """The roster decides. What it does not say stays as it was.

        `is_ours` says that an import brought the bot of that name, so its owner may change.
        """
        bot, candidate.earlier = self._bots.get(candidate.key), self._earlier.get(candidate.key)
        if labels := next(iter(candidate.rows), bot if is_ours else None) or candidate.earlier:
            candidate.owner, candidate.alias = labels.owner, labels.alias
        if bot and bot.owner and not is_ours and not same_name(bot.owner, candidate.owner):
            candidate.problem = (
                f"The name {bot.name} belongs to another owner's bot. Rename the entry, or give it "
                "that owner in the roster."
            )
        elif bot:
            candidate.name, candidate.bot = bot.name, bot
            if not (candidate.rows and candidate.alias):
                candidate.alias = bot.alias

    def _settle_aliases(self, candidates: Sequence[Candidate]) -> None:
        """Every bot gets one, since a file's name may be a person's. One that is taken gets a
        number."""

        def wish(candidate: Candidate) -> str:
            return (candidate.alias or candidate.name)[:MAX_NAME_LENGTH].rstrip()

        def is_new(each: Candidate) -> bool:
            return not (each.bot and same_name(each.bot.alias or each.bot.name, wish(each)))

        public = {key: name_key(bot.alias or bot.name) for key, bot in self._bots.items()}
        taken = {*public, *public.values(), *(name_key(wish(each)) for each in candidates)}
        for each in candidates:
            if not each.alias and (each.sent or each.bot):
                earlier = each.earlier.alias if each.earlier else None
                each.alias = earlier or new_alias(
                    taken, f"{each.private} {each.owner or ''} {each.stem}"
                )
                taken.add(name_key(each.alias))
        claimants = [each for each in candidates if each.bot or (each.sent and not each.problem)]
        holders = {public[key]: key for key in public.keys() - (each.key for each in claimants)}
        wishes = {name_key(wish(each)) for each in claimants}
        for each in sorted(claimants, key=is_new):
            if holders.setdefault(name_key(name := wish(each)), each.key) != each.key:
                numbered = (f"{name[: MAX_NAME_LENGTH - 5]} {number}" for number in count(2))
                alias = next(
                    x for x in numbered if (k := name_key(x)) not in wishes and k not in holders
                )
                each.alias, holders[name_key(alias)] = alias, each.key
                each.notes.append(f"Another bot goes by {name} in public, so its alias is {alias}.")
            elif each.alias != name:
                each.alias = name
                each.notes.append(f"Its alias is cut to {MAX_NAME_LENGTH} characters: {name}.")


def _refuse_doubles(candidates: Sequence[Candidate]) -> None:
    namesakes = defaultdict(list)
    for candidate in filter(lambda each: each.sent, candidates):
        namesakes[candidate.key].append(candidate)
    for sent in filter(lambda each: each[1:], namesakes.values()):
        entries = ", ".join(sorted((each.entry for each in sent), key=name_key)[:5])
        for candidate in sent:
            candidate.problem = (
                f"{len(sent)} entries have the same name: {entries}. Keep one, or rename them."
            )


def _slug(text: str) -> str:
    return "-".join(tidy_name(text, None).lower().split())
