"""Makes the files of a site, one at a time."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from jinja2 import BaseLoader

from arena_leaderboard.games import Audience, load_drawing
from arena_leaderboard.site.content import SiteContent, SiteError
from arena_leaderboard.site.figures import MAX_OPPONENTS, SiteRanking, rating_scale
from arena_leaderboard.site.rendering import Renderer
from arena_leaderboard.site.replay_pages import Replay, site_page
from arena_leaderboard.standings import BAR_SIGMAS, PROVISIONAL_MATCHES, figure
from arena_leaderboard.text import short_names
from arena_protocol.games import load_game
from arena_protocol.options import resolve
from arena_protocol.record import RecordError, public_record

MAX_MATRIX_BOTS = 100
MAX_REPLAY_BYTES = 30 * 10**6
"""A build stops adding replays at this size. Only unusually long matches come near it."""
_HEADING_CELLS = 18

File = tuple[str, bytes]
"""Its path in the site, and its content."""


def render_site(
    content: SiteContent,
    earlier: Callable[[str], bytes] = lambda name: b"",
    progress: Callable[[str, int, int], object] = lambda message, done, total: None,
) -> Iterator[File]:
    """`earlier` reads a file of the last build, from which unchanged replays are taken."""
    site = _Site(content)
    for renderer in site.renderers.values():
        for name, data in renderer.assets.files.items():
            if not name.startswith("review."):  # Only a page that stands alone has a review.
                yield f"assets/{name}", data
    yield from site.replay_files(earlier, progress)
    yield from site.bot_files(progress)
    yield from site.top_files()


class _Site:
    def __init__(self, content: SiteContent) -> None:
        self._content, self._ladder = content, SiteRanking(content)
        self._replays = _replays(content)
        # A replay that was published stays, even if the site has moved on to another game.
        self.renderers = {
            game: site_renderer(game, content=content, ladder=self._ladder)
            for game in {content.game, *(replay.record["game"] for replay in self._replays)}
        }
        rules = load_game(content.game, content.rules_version)
        self._page = partial(self.renderers[content.game].page, game=rules)

    def replay_files(
        self, earlier: Callable[[str], bytes], progress: Callable[[str, int, int], object]
    ) -> Iterator[File]:
        """Forgets the replays that do not fit."""
        published, total = self._content.published, len(self._replays)
        # The newest tells the next build which matches are new, so it comes even before faults.
        queue = self._replays[:1] + _faults_first(self._replays[1:])
        queue.sort(key=lambda replay: replay.record["id"] not in published)
        # With no new match the room is still taken, so building again adds nothing.
        has_news = bool(queue) and self._replays[0].record["id"] not in published
        size = 0
        for done, replay in enumerate(queue):
            is_new = replay.record["id"] not in published
            if is_new and size >= MAX_REPLAY_BYTES:
                self._replays.remove(replay)
                continue
            progress(f"Writing replay {done + 1} of {total}", done, total)
            page = self._replay_page(replay, earlier(f"{replay.stem}.html"))
            size += len(page) + len(replay.data) if is_new or not has_news else 0
            yield f"{replay.stem}.html", page
            yield f"{replay.stem}.json", replay.data

    def _replay_page(self, replay: Replay, earlier: bytes) -> bytes:
        record = replay.record
        links = [self._ladder.pages.get((seat["bot"], seat["version"])) for seat in record["seats"]]
        try:
            return site_page(
                self.renderers[record["game"]], replay, (self._content.title, links), earlier
            )
        except RecordError as error:
            raise SiteError(f"Match {record['id']} cannot be replayed: {error}.") from error

    def bot_files(self, progress: Callable[[str, int, int], object]) -> Iterator[File]:
        pages = self._ladder.bot_pages
        rows = {(row.bot, row.version): row for row in self._ladder.rows}
        for done, page in enumerate(pages):
            progress(f"Writing bot {done + 1} of {len(pages)}", done, len(pages))
            row = rows.get((page.bot, page.version))
            own = [replay for replay in self._replays if replay.seats(page.bot, page.version)]
            template = "bot.html" if row else "former-bot.html"
            faults = [each for each in own if (page.bot, page.version) in _faulted(each)]
            data = self._page("../", template, page=page, row=row, replays=own, faults=faults)
            yield f"bots/{page.stem}.html", data

    def top_files(self) -> Iterator[File]:
        yield "replays.html", self._page("", "replays.html", replays=_faults_first(self._replays))
        for name in ("rules.html", "head-to-head.html", "index.html"):
            template, values = top_page(self._content, name)
            yield name, self._page("", template, **values)


def site_renderer(game: str, overlay: BaseLoader | None = None, **shared: Any) -> Renderer:
    """`shared` holds `content` and `ladder`."""
    return Renderer(
        game,
        overlay,
        **shared,
        rating_scale=rating_scale,
        figure=figure,
        BAR_SIGMAS=BAR_SIGMAS,
        MAX_OPPONENTS=MAX_OPPONENTS,
        PROVISIONAL_MATCHES=PROVISIONAL_MATCHES,
    )


def top_page(content: SiteContent, name: str) -> tuple[str, dict[str, Any]]:
    """The template and values of rules.html, head-to-head.html or index.html."""
    if name == "rules.html":
        game, drawing = load_game(content.game, content.rules_version), load_drawing(content.game)
        options = resolve(game.options, content.options)
        terms = drawing.terms(Audience([], drawing.lenses[0], options, game.rules_version))
        return "rules-page.html", {"options": options, "terms": terms}
    if name == "head-to-head.html":
        best = content.standings[:MAX_MATRIX_BOTS]
        headings = short_names([row.label for row in best], _HEADING_CELLS)
        return "matrix.html", {"rows": best, "headings": headings}
    return "leaderboard.html", {"scale": rating_scale(content.standings)}


def _faulted(replay: Replay) -> list[tuple[str, int]]:
    return [(seat["bot"], seat["version"]) for seat in replay.record["seats"] if seat["fault"]]


def _faults_first(replays: list[Replay]) -> list[Replay]:
    return sorted(replays, key=lambda replay: not _faulted(replay))


def _replays(content: SiteContent) -> list[Replay]:
    """Newest first."""
    return [
        Replay(record, f"replays/{record['id']}")
        for record in map(public_record, reversed(content.replays))
    ]
