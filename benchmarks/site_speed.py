"""The CPU time of `arena site` on long Fund matches, against an earlier release.

python -m benchmarks.site_speed PATH/TO/RELEASE/bin/arena
"""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

TARGET = 5
ROUNDS = 3
CURRENT = [sys.executable, "-P", "-m", "arena"]
MIXED = Path(__file__).parents[1] / "sample_bots" / "fund" / "mixed.py"
PLAY = "tournament --game fund --seats 6 --matches 6 --seed site --set years=20 --set preset=pro"


def cpu_seconds(program, home, *words):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start = used()
    command = [*program, *map(str, words), "--home", home]
    # Both run from compiled files, as they do once installed.
    cached = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(home.parent / "compiled")}
    env = os.environ | cached
    subprocess.run(command, check=True, capture_output=True, cwd=home.parent, env=env)
    return used() - start


def main(release):
    earlier = [str(Path(release).absolute())]
    with TemporaryDirectory() as scratch:
        old, new, site = (Path(scratch, name) for name in ("old", "new", "site"))
        for name in "second", "third":
            cpu_seconds(earlier, old, "submit", MIXED, "--game", "fund", "--name", name)
        cpu_seconds(earlier, old, *PLAY.split())
        shutil.copytree(old, new)
        cpu_seconds(CURRENT, new, "site", site)
        times = []
        for _ in range(ROUNDS):
            shutil.rmtree(site)
            before = cpu_seconds(earlier, old, "site", site)
            shutil.rmtree(site)
            times.append([before, *(cpu_seconds(CURRENT, new, "site", site) for _ in range(2))])
        replays = len(list(site.glob("replays/*.html")))
    before, first, again = map(min, zip(*times, strict=True))
    print(f"{replays} replays, best of {ROUNDS}. The earlier release: {before:.1f} s")
    print(f"A new site: {first:.1f} s, {before / first:.1f} times as fast (target: {TARGET})")
    print(f"Again, with nothing changed: {again:.1f} s, {before / again:.1f} times as fast")
    return before / first < TARGET


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 2 else __doc__)
