"""From files as people send them to snapshots: no database, no processes, no printing."""

from arena.intake.decoding import decode_text, read_toml
from arena.intake.fingerprint import code_fingerprint
from arena.intake.names import check_name, default_name, name_key
from arena.intake.reading import Entry, list_entries, read_entry
from arena.intake.roster import RosterRow, read_roster
from arena.intake.snapshot import Snapshot

__all__ = [
    "Entry",
    "RosterRow",
    "Snapshot",
    "check_name",
    "code_fingerprint",
    "decode_text",
    "default_name",
    "list_entries",
    "name_key",
    "read_entry",
    "read_roster",
    "read_toml",
]
