"""Draws pages from the static site's templates, with those of `templates/` on top."""

import json
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from hashlib import sha256
from importlib.resources import files
from time import monotonic
from typing import Any

from jinja2 import PackageLoader

from arena.live.contest import Contest, Unknown
from arena.live.views import Board, View, read_board, record_in
from arena.model.snapshot import MEGABYTE
from arena.model.values import as_dict
from arena_leaderboard.site.figures import SiteRanking
from arena_leaderboard.site.pages import site_renderer, top_page
from arena_leaderboard.site.rendering import COMPACT
from arena_leaderboard.site.replay_pages import Replay, replay_page
from arena_leaderboard.site.replay_steps import packed_steps
from arena_protocol.games import OBSERVER

_CACHE_BYTES = 8 * MEGABYTE
_QUICK_MATRIX_BOTS, _MATRIX_SECONDS = 30, 60


class Cache:
    """Keeps what was used last."""

    def __init__(self) -> None:
        self._items, self._size = OrderedDict[Hashable, bytes](), 0
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> bytes | None:
        with self._lock:
            if key in self._items:
                self._items.move_to_end(key)
            return self._items.get(key)

    def fill(self, key: Hashable, make: Callable[[], bytes]) -> bytes:
        if (data := self.get(key)) is None:
            data = make()
            with self._lock:
                self._size += len(data) - len(self._items.get(key, b""))
                self._items[key] = data
                while self._size > _CACHE_BYTES:
                    self._size -= len(self._items.popitem(last=False)[1])
        return data


class Edition:
    """One board, with the figures and pages that are made from it."""

    def __init__(self, board: Board) -> None:
        self.board, self.content, self.ladder = board, board.content, SiteRanking(board.content)
        self.bot_pages = {page.stem: page for page in board.content.bot_pages}
        self.rows = {(row.bot, row.version): row for row in board.content.standings}
        self.rated = set(board.content.results.played())
        self.json = json.dumps(board.rows, default=as_dict).encode()
        self.cache = Cache()


_SHOWN = ContextVar[Edition]("edition")


@contextmanager
def _showing(edition: Edition) -> Iterator[None]:
    token = _SHOWN.set(edition)
    try:
        yield
    finally:
        _SHOWN.reset(token)


class _Current:
    """A template's global that follows the edition, so that templates are compiled only once."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Any:
        return getattr(getattr(_SHOWN.get(), self._name), name)


class Pages:
    def __init__(self, contest: Contest) -> None:
        self._contest = contest
        own = {each.name: each.read_bytes() for each in (files(__package__) / "assets").iterdir()}
        self._renderer = site_renderer(
            contest.config.game_name,
            PackageLoader(__package__),
            **{name: _Current(name) for name in ("content", "ladder", "board")},
            contest=contest,
            when=contest.settings.entries.describe,
            own_assets=sha256(b"".join(own.values())).hexdigest()[:8],
        )
        self.assets, self.lasting = self._renderer.assets.files | own, Cache()
        self._stamp: object = None
        self.edition: Edition
        self.refresh()

    def refresh(self) -> None:
        """A request never waits for a fit: it gets the edition that was last finished.

        With no news, a rough edition is made again from the start.
        """
        contest = self._contest
        stamp = contest.stamp()
        if stamp != self._stamp or self.edition.board.is_rough:
            earlier = None if self._stamp in (None, stamp) else self.edition.board
            edition = Edition(read_board(contest, earlier))
            edition.cache.fill("index.html", lambda: self.top(edition, "index.html"))
            self.edition, self._stamp = edition, stamp

    def lacks_a_rating(self) -> bool:
        """Whether a version has played its first matches since this edition was read."""
        edition = self.edition
        return not edition.rated >= self._contest.live.rated_after(edition.board.last_serial)

    def draw(
        self, template: str, root: str = "", edition: Edition | None = None, **values: Any
    ) -> bytes:
        with _showing(edition or self.edition):
            return self._renderer.page(root, template, game=self._contest.config.game, **values)

    def place(self, edition: Edition, name: str) -> tuple[Cache, Hashable]:
        """Where a top page is kept. A large head-to-head table is too slow for every edition."""
        if name == "head-to-head.html" and len(edition.rows) > _QUICK_MATRIX_BOTS:
            return self.lasting, (name, edition.board.is_final, monotonic() // _MATRIX_SECONDS)
        return edition.cache, name

    def top(self, edition: Edition, name: str) -> bytes:
        template, values = top_page(edition.content, name)
        return self.draw(template, "", edition, **values)

    def replay(self, view: View) -> bytes:
        record = record_in(self._contest, view)
        if record["game"] != self._contest.config.game_name:  # The site has only this one's viewer.
            raise Unknown(
                "This match is of another game. To watch it with `arena replay`, download its "
                "record: change .html to .json in this address."
            )
        with _showing(self.edition):
            replay = Replay(record, f"replays/{record['id']}")
            return replay_page(self._renderer, replay, OBSERVER, None)

    def seats(self, view: View) -> bytes:
        """A replay's steps for every watcher."""
        steps = packed_steps(record_in(self._contest, view))
        return json.dumps(steps, separators=COMPACT).encode()
