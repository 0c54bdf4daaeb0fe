"""`submit --to`, with the API's values and errors."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic, sleep

from arena.bots import samples
from arena.errors import ArenaError, BotRejected, Busy, HostError, InvalidInput, NotFound
from arena.live import client
from arena.model.live import UNTRIED
from arena.model.progress import CHECKPOINT_SECONDS, Reporter
from arena.model.values import Value

_ERRORS: dict[int | None, type[ArenaError]] = {
    **dict.fromkeys((400, 401, 403), InvalidInput),
    404: NotFound,
    **dict.fromkeys((413, client.NOT_PLAYED), BotRejected),
    429: Busy,
}


@dataclass(frozen=True)
class Sent(client.Receipt, Value):
    pass


def _pause(progress: Reporter, seconds: float) -> None:
    end = monotonic() + seconds
    while monotonic() < end:
        sleep(CHECKPOINT_SECONDS)
        progress.checkpoint()


@contextmanager
def remote(
    url: str, progress: Reporter, *, insecure: bool
) -> Iterator[tuple[client.Server, Callable[[float], None]]]:
    """The contest, with the token in ARENA_TOKEN, and a pause that can be stopped."""
    try:
        server = client.Server(url, os.environ.get("ARENA_TOKEN", ""), insecure=insecure)
        yield server, partial(_pause, progress)
    except client.RemoteError as error:
        raise _ERRORS.get(error.status, HostError)(str(error)) from None


@contextmanager
def files_of(given: Path) -> Iterator[Path]:
    """What to send for a path, `sample:NAME` or `model:NAME`."""
    reference = "" if given.exists() else str(given)
    if model := samples.implied_params(reference).get("model"):
        # An upload has no params, so the name goes into a copy of the script.
        with TemporaryDirectory() as work:
            copy = Path(work, samples.STOCK_PLAYER)
            shutil.copytree(samples.sample_path(copy.name), copy)
            script = copy / f"{copy.name}.py"
            text = script.read_text("utf-8").replace("MODEL = None", f"MODEL = {model!r}")
            script.write_text(text, "utf-8")
            yield copy
    elif reference.startswith(samples.PREFIX):
        yield samples.sample_path(reference.removeprefix(samples.PREFIX))
    else:
        yield given


def send(path: Path, url: str, progress: Reporter, *, insecure: bool) -> Sent:
    with remote(url, progress, insecure=insecure) as (server, pause), files_of(path) as files:
        receipt = client.submit(files, server, progress.remark, pause)
    if receipt.status not in client.PASSED:
        raise (HostError if receipt.status == UNTRIED else BotRejected)(client.describe(receipt))
    progress.remark(client.describe(receipt), is_result=True)
    return Sent._of(receipt)
