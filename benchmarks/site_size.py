"""The size of a site with every replay it may hold, and the CPU time to write it."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.publish.site import write_site
from arena_leaderboard.site import MAX_REPLAYS
from tests.leaderboard.site import ladders


def main():
    sixty = [f"team {number}" for number in range(60)]
    cases = {
        "Startups, 6 bots": ("startups", MAX_REPLAYS),
        "Startups, 60 bots": ("startups", 600, 4, sixty),
        "Fund, 4 bots": ("fund", MAX_REPLAYS),
    }
    for label, ladder in cases.items():
        content = ladders.played(*ladder)
        with TemporaryDirectory() as scratch:
            start = time.process_time()
            write_site(Path(scratch), content)
            seconds = time.process_time() - start
            size = sum(map(len, ladders.files_of(Path(scratch)).values()))
        print(f"{label}: {len(content.replays)} replays, {size / 1e6:.1f} MB, {seconds:.1f} s")


if __name__ == "__main__":
    main()
