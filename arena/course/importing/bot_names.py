"""Which bot an entry belongs to. A cut or tidied name is never evidence of that."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from arena.course.importing.download.parts import HandIn
from arena.errors import ArenaError
from arena.model.names import MAX_NAME_LENGTH, file_stem, name_key, tidy_name
from arena.model.versions import Upload, Version

RESERVED_SUFFIX = "-entry"


def is_cut(stem: str) -> bool:
    return tidy_name(stem) != tidy_name(stem, None)


class BotNames:
    """A source is an entry's whole name, or an owner after a slash, which no file's name holds."""

    def __init__(
        self,
        sources: dict[str, str],
        versions: Sequence[Version],
        uploads: Sequence[Upload],
        reference: Collection[str],
        place: str,
    ) -> None:
        """`reference` has the reference bots' names, and `place` is what is being imported."""
        self.sources, self._versions, self._place = sources, versions, place
        self.bots = {name_key(version.name): version for version in versions}
        self.imported = {name_key(each.name): each for each in uploads if each.version_id}
        self.earlier = {name_key(each.name): each for each in uploads if each.name} | self.imported
        self._reserved = dict.fromkeys(
            set(map(name_key, reference)) - set(self.imported), "reference"
        )
        self._reserved |= {key: "sample" for key, bot in self.bots.items() if bot.sample}
        self._held = set(map(name_key, sources.values()))
        self._entrants = {name_key(bot) for key, bot in sources.items() if key.startswith("/")}
        self._given: set[str] = set()

    def is_an_entrants(self, name: str) -> bool:
        """Whether the name came from a download, so that it must not be public."""
        return name_key(name) in self._entrants

    def of_owner(self, owner: str) -> str | None:
        return self.sources.get(f"/{name_key(owner)}")

    def give_owner(self, owner: str, name: str) -> None:
        self._entrants.add(name_key(name))
        self.keep(f"/{owner}", name)

    def keep(self, stem: str, name: str) -> None:
        self.sources[name_key(stem).encode(errors="replace").decode()] = name
        self._held.add(name_key(name))

    def known(self, stem: str) -> str | None:
        return self.sources.get(name_key(stem).encode(errors="replace").decode())

    def unused(self, wish: str) -> str:
        for number in count(1):
            suffix = f"-{number}" * (number > 1)
            name = tidy_name(wish, MAX_NAME_LENGTH - len(suffix)) + suffix
            used = self._held, self._given, self.bots, self._reserved
            earlier = self.earlier.get(name_key(name))
            is_free = earlier is None or not (earlier.owner or earlier.alias)
            if is_free and not any(name_key(name) in each for each in used):
                break
        self._given.add(name_key(name))
        return name

    def for_file(
        self, stem: str, sent: HandIn | None, owner: str | None, rivals: Collection[str]
    ) -> tuple[str, str | None, str | None]:
        """The name, a note and a problem. `rivals` are the other stems in the same folder."""
        name, note = tidy_name(stem), None
        if kind := self._reserved.get(name_key(name)):
            name = name[: MAX_NAME_LENGTH - len(RESERVED_SUFFIX)] + RESERVED_SUFFIX
            note = f"{tidy_name(stem)} is a {kind} bot, so this one is {name}."
        if known := self.known(stem):
            return known, note, None
        key = name_key(name)
        holder = self.bots.get(key) or self.earlier.get(key)
        is_owners = bool(owner and holder and name_key(owner) == name_key(holder.owner or ""))
        if key in self._held or key in self._given:
            is_ours: bool | None = is_owners and all(self.known(each) != name for each in rivals)
        elif holder is None or is_owners or not is_cut(stem):
            is_ours = True
        elif owner and holder.owner:
            is_ours = False
        else:
            is_ours = self.came_from(name, stem, sent, rivals)
        if is_ours is None and sent and key in self.bots:
            problem = (
                f"Its name is cut to {name}, and so was that of an earlier entry, which may be "
                "someone else's. If that one has an owner, give a roster with this one's. Or "
                f"rename this one: to {name} if it is the same entrant's, or else to another name."
            )
            return self.unused(name), None, problem
        if not is_ours:
            taken, name = name, self.unused(name)
            if sent:
                note = f"Another entry is named {taken} once tidied, so this one is {name}."
        if sent or is_cut(stem):
            self.keep(stem, name)
        return name, note, None

    def came_from(
        self, name: str, stem: str, sent: HandIn | None, rivals: Collection[str]
    ) -> bool | None:
        """For a bot of release 1.0, which kept only the cut name. None if nothing tells."""
        earlier = self.earlier.get(name_key(name))
        if sent and self.has_played(name, sent):
            return True
        if earlier is None:
            return None
        stems = [stem, *rivals]
        if earlier.folder != self._place:
            stems = []
            with suppress(OSError):
                paths = Path(earlier.folder).iterdir()
                stems = [file_stem(each.name, is_folder=os.path.isdir(each)) for each in paths]
        fitting = {name_key(each) for each in stems if name_key(tidy_name(each)) == name_key(name)}
        return name_key(stem) in fitting if len(fitting) == 1 else None

    def has_played(self, name: str, sent: HandIn) -> bool:
        """Whether these very files are a version of that bot."""
        hashes = {each.hash for each in self._versions if name_key(each.name) == name_key(name)}
        with suppress(ArenaError):
            return bool(hashes) and sent.read().snapshot.hash in hashes
        return False
