"""From packed matches to the bytes of their rows. Each match is replayed through the rules."""

import gzip
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from struct import Struct
from tempfile import TemporaryFile
from typing import IO, Any, Literal, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from numpy.lib.format import header_data_from_array_1_0, write_array_header_1_0
from numpy.typing import NDArray

from arena.lab.encodings import encoding_errors, require_encoding
from arena.model.packing import unpack_record
from arena.model.progress import Reporter
from arena_protocol.games import load_game
from arena_protocol.record import Record, RecordError, check_record
from arena_protocol.replay import restore, walk
from arena_protocol.scoring import counted_scores

Format = Literal[".jsonl", ".jsonl.gz", ".npz"]
NO_ENCODING = "Export to .jsonl or .jsonl.gz instead."
Arrays = dict[str, NDArray[Any]]

_TYPES = {"observation": "<f4", "action_mask": "i1", "match": "<U", "bot": "<U"}
_TYPES |= dict.fromkeys(("round", "move", "seat", "action", "rank"), "<i4") | {"score": "<f4"}


class Job(NamedTuple):
    id: str
    packed: bytes
    bots: Mapping[int, str]
    """The seats that are wanted, each with its name in the file."""


@dataclass
class Chunk:
    """The rows of a few matches."""

    rows: int = 0
    matches: int = 0
    stand_in_moves: int = 0
    unencoded_moves: int = 0
    damaged: list[str] = field(default_factory=list)
    """A sentence on each match that is left out."""
    lines: bytes = b""
    """For .jsonl; for .jsonl.gz, as a gzip member."""
    arrays: Arrays = field(default_factory=dict)
    """For .npz."""


def convert(format: Format, jobs: Sequence[Job]) -> Chunk:
    chunk, rows = Chunk(), list[Any]()
    for job in jobs:
        try:
            record = check_record(unpack_record(job.packed))
            plain = _decisions(record, job)
            made = [*(_encoded(record, plain) if format == ".npz" else map(_json_writer(), plain))]
        except RecordError as error:
            chunk.damaged.append(f"Match {job.id} is left out: {str(error).rstrip('.')}.")
            continue
        moves = [move for played in record["rounds"] for move in played["moves"]]
        stand_ins = [move.get("stand_in", False) for move in moves if move["seat"] in job.bots]
        chunk.matches += 1
        chunk.stand_in_moves += sum(stand_ins)
        chunk.unencoded_moves += len(stand_ins) - sum(stand_ins) - len(made)
        rows += made
    chunk.rows = len(rows)
    if rows and format == ".npz":
        chunk.arrays = {name: _array(name, [row[name] for row in rows]) for name in _TYPES}
    elif rows:
        lines = b"\n".join(rows) + b"\n"
        chunk.lines = lines if format == ".jsonl" else gzip.compress(lines, 1, mtime=0)
    return chunk


def _decisions(record: Record, job: Job) -> Iterator[dict[str, Any]]:
    match, scores = restore(record), counted_scores(record)
    for _, round_index, index, move in walk(record, match):
        if (seat := move["seat"]) in job.bots and not move.get("stand_in"):
            yield {
                "match": job.id,
                "round": round_index,
                "move": index,
                "seat": seat,
                "bot": job.bots[seat],
                "view": match.state.view(seat),
                "legal": match.state.legal(),
                "action": move["action"],
                "rank": record["seats"][seat]["rank"],
                "score": scores[seat],
            }


@cache
def _json_writer() -> Callable[[Any], bytes]:
    """Several times as fast as the standard library's."""
    from pydantic import TypeAdapter

    return TypeAdapter(Any).serializer.to_json


def _encoded(record: Record, rows: Iterator[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Without the moves that the encoding has no number for."""
    game = load_game(record["game"], record["rules_version"])
    encoding = require_encoding(game, len(record["seats"]), record["options"], NO_ENCODING)
    pack = Struct(f"<{encoding.size}f").pack  # Faster than numpy, from a list.
    with encoding_errors(game):
        for row in rows:
            mask, played = bytearray(encoding.actions), None
            for number, choice in encoding.choices(view := row.pop("view"), row["legal"]).items():
                mask[number] = 1
                if choice == row["action"]:
                    played = number
            if played is not None:
                features = pack(*encoding.features(view))
                yield row | {"observation": features, "action_mask": mask, "action": played}


def _array(name: str, values: list[Any]) -> NDArray[Any]:
    if isinstance(values[0], bytes | bytearray):
        return np.frombuffer(b"".join(values), _TYPES[name]).reshape(len(values), -1)
    return np.array(values, _TYPES[name])


class Npz(ExitStack):
    """Writes an .npz that is larger than memory.

    An array's header holds its length, and a zip is written one member at a time. So the columns
    wait in nameless files until the last row is known.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._files = {name: self.enter_context(TemporaryFile(dir=folder)) for name in _TYPES}  # noqa: SIM115
        self._empty: Arrays = {}
        """Each column with no rows, and a type that holds its longest text."""

    def add(self, arrays: Arrays) -> None:
        for name, array in arrays.items():
            np.save(self._files[name], array)
            self._empty[name] = np.concatenate([self._empty.get(name, array[:0]), array[:0]])

    def write(self, file: IO[bytes], rows: int, progress: Reporter) -> None:
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for name, empty in self._empty.items():
                header = header_data_from_array_1_0(empty) | {"shape": (rows, *empty.shape[1:])}
                self._files[name].seek(done := 0)
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    write_array_header_1_0(member, header)
                    while done < rows:
                        part = np.load(self._files[name])
                        member.write(part.astype(empty.dtype, copy=False).tobytes())
                        done += len(part)
                        progress.count(f"Compressing {name}", done, rows)
