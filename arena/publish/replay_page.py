"""One match as one web page."""

from collections.abc import Callable, Sequence
from pathlib import Path

from arena.errors import InvalidInput, UsageError
from arena_leaderboard.review import SeatReview
from arena_leaderboard.watching import audience_for
from arena_protocol.record import Record

_MARK = b'<meta name="generator" content="arena replay">'
_HEAD_BYTES = 500


def check_request(
    file: object, seat: int | None, lens: str | None, review: bool, *for_review: int | None
) -> None:
    if not review and any(for_review):
        raise UsageError("--rollouts and --workers are for --review.")
    if file is None and review:
        raise UsageError("--review needs --html FILE. For the terminal, use `arena review`.")
    if file is None and (seat is not None or lens is not None):
        raise UsageError("A record holds every seat's cards, so a seat or a lens needs html.")


def write_page(
    file: Path,
    record: Record,
    seat: int | None,
    lens: str | None,
    review: Callable[[], Sequence[SeatReview]] | None = None,
) -> None:
    """Replaces an empty file or an earlier page of this kind, and no other."""
    from arena_leaderboard.site.replay_pages import standalone_page  # Jinja is slow to load.

    if file.is_dir():
        raise InvalidInput(f"{file} is a folder. Name a file, such as {file / 'match.html'}.")
    if file.is_file() and _is_foreign(file):
        raise InvalidInput(
            f"{file} exists, and is not a page from `arena replay`. Choose another name."
        )
    audience_for(record, lens)  # A review takes a while, so a wrong lens is refused before it.
    page = standalone_page(record, seat, lens, review() if review else ())
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(page)


def _is_foreign(file: Path) -> bool:
    with file.open("rb") as opened:
        head = opened.read(_HEAD_BYTES)
    return bool(head) and _MARK not in head
