"""What the public may see: aliases in place of names, and nothing that a bot wrote."""

from collections.abc import Iterable

from arena.model import Version
from arena_protocol.record import Record, public_record


def public_names(versions: Iterable[Version]) -> dict[str, str]:
    return {version.name: version.alias or version.name for version in versions}


def publish_record(record: Record, versions: Iterable[Version]) -> Record:
    names, public = public_names(versions), public_record(record)
    for seat in public["seats"]:
        seat["bot"] = names.get(seat["bot"], seat["bot"])
    return public
