"""The SDK: all that a bot may import. It needs only msgpack and the standard library.

The names exported here, and those exported by `arena_protocol.games.<game>`, are public.
Every other module is private to the arena.
"""

from arena_protocol.asking import ModelError
from arena_protocol.bot import End, Start, Turn, run
from arena_protocol.games.base import IllegalAction
from arena_protocol.local import play
from arena_protocol.options import OptionError
from arena_protocol.record import Record
from arena_protocol.wire import NoMove

__all__ = [
    "End",
    "IllegalAction",
    "ModelError",
    "NoMove",
    "OptionError",
    "Record",
    "Start",
    "Turn",
    "play",
    "run",
]
