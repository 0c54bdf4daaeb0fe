"""Takes the manual's picture of an entrant's page: python -m tests.live.web.pictures"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.bots.samples import sample_path
from tests.command import REPOSITORY, Command, wait_until
from tests.leaderboard.site.chromium import chromium
from tests.live.web.serving import Server, invite

SETTINGS = '[options]\nrounds = 1\n[serve]\ntitle = "Autumn Cup"\nmatches_per_version = 60'
MISTAKEN = """from arena_protocol import run

run(lambda turn: max(turn.legal, key=lambda action: action["company"]))
"""


def main():
    with TemporaryDirectory() as folder:
        arena = Command(Path(folder))
        arena.write("arena.toml", SETTINGS)
        token = invite(arena, "Team 7")["Team 7"]
        with Server(arena) as server, chromium() as browser:
            team = server.caller(token)
            alias = team.upload(sample_path("collector").read_text())["bot"]

            def has_settled():
                time.sleep(1)
                rows = team.get("/api/leaderboard").json
                return any(row["bot"] == alias and row["matches"] >= 40 for row in rows)

            wait_until(has_settled, 600)
            team.upload(MISTAKEN)
            page = browser.new_page(viewport={"width": 1100, "height": 772})
            page.goto(f"{server.url}/join#{token}")
            page.wait_for_selector("#results .history")
            page.screenshot(path=REPOSITORY / "docs" / "images" / "serve.png")


if __name__ == "__main__":
    main()
