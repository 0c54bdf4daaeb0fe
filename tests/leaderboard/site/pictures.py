"""Takes the pictures of the site in docs/images: python -m tests.leaderboard.site.pictures"""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from arena_protocol.replay import frames
from tests.leaderboard.site import ladders
from tests.leaderboard.site.chromium import chromium
from tests.leaderboard.site.folders import write_site

IMAGES = Path(__file__).parents[3] / "docs" / "images"


def busiest_move(record):
    def interest(frame):
        market, portfolios = frame.view["market"], frame.view["portfolios"]
        holdings = sum(count > 0 for shares in portfolios for count in shares.values())
        return holdings + sum(2 + (card["coins"] > 0) for card in market)

    return max(frames(record), key=interest).number


def main():
    with TemporaryDirectory() as scratch, chromium() as browser:

        def site(game, matches):
            content, folder = ladders.played(game, matches), Path(scratch, game)
            write_site(folder, replace(content, replays=content.replays[:1]))
            return content.replays[0], next(folder.glob("replays/*.html"))

        def shoot(name, file, height, address=""):
            page = browser.new_page(viewport={"width": 1200, "height": height})
            page.goto(file.as_uri() + address)
            page.screenshot(path=IMAGES / f"site-{name}.png", animations="disabled")

        record, replay = site("startups", 300)
        shoot("leaderboard", replay.parents[1] / "index.html", 580)
        shoot("startups", replay, 668, f"#move={busiest_move(record)}")
        shoot("fund", site("fund", 1)[1], 850, "#move=60")


if __name__ == "__main__":
    main()
