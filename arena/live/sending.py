"""`submit --to`, with the API's values and errors."""

from dataclasses import dataclass
from pathlib import Path
from time import monotonic, sleep

from arena.errors import ArenaError, BotRejected, Busy, HostError, InvalidInput, NotFound
from arena.live import client
from arena.model.live import UNTRIED
from arena.model.progress import CHECKPOINT_SECONDS, Reporter
from arena.model.values import Value

_ERRORS: dict[int | None, type[ArenaError]] = {
    **dict.fromkeys((400, 401, 403), InvalidInput),
    404: NotFound,
    413: BotRejected,
    429: Busy,
}


@dataclass(frozen=True)
class Sent(client.Receipt, Value):
    pass


def send(path: Path, url: str, token: str, progress: Reporter, *, insecure: bool) -> Sent:
    def pause(seconds: float) -> None:
        end = monotonic() + seconds
        while monotonic() < end:
            sleep(CHECKPOINT_SECONDS)
            progress.checkpoint()

    try:
        receipt = client.submit(path, url, token, progress.remark, pause, insecure=insecure)
    except client.RemoteError as error:
        raise _ERRORS.get(error.status, HostError)(str(error)) from None
    if receipt.status not in client.PASSED:
        raise (HostError if receipt.status == UNTRIED else BotRejected)(client.describe(receipt))
    progress.remark(client.describe(receipt), is_result=True)
    return Sent._of(receipt)
