"""`compare --to`, with the API's values and errors."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from arena.lab.compare import Comparison
from arena.live.challenges import client
from arena.live.sending import files_of, remote
from arena.model.progress import Reporter


@dataclass(frozen=True)
class Challenged(Comparison):
    id: str
    reason: str | None
    """Why it ended without a verdict, or without a match."""
    notes: list[str]
    draft: str | None
    replays: list[dict[str, Any]]


def challenge(
    path: Path | None,
    against: Sequence[str],
    url: str,
    progress: Reporter,
    *,
    insecure: bool,
    stop: bool,
) -> Challenged:
    def count(so_far: client.Json) -> None:
        total = round(so_far["matches"] / max(so_far["share"], 1e-9))
        progress.count(client.figures(so_far), so_far["matches"], total)

    with (
        remote(url, progress, insecure=insecure) as (server, pause),
        files_of(path) if path else nullcontext() as files,
        server.as_a_contest(),
    ):
        found = client.challenge(files, against, server, progress.remark, count, pause, stop=stop)
        found["interval"] = tuple(found["interval"])
        return Challenged(**{x.name: found[x.name] for x in fields(Challenged) if x.name in found})
