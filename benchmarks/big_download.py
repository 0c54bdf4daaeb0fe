"""Peak memory of an import as the class's zip grows, and the time to refuse a zip bomb."""

import argparse
import json
import random
import subprocess
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

MEGABYTE = 1 << 20
ENTRY_MB = 20
BOT = """\
from arena_protocol import run
run(lambda turn: turn.legal[turn.random.randrange({}) % len(turn.legal)])
"""
IMPORT = """
import json, resource, sys, time
from collections import Counter
from arena import Arena

with Arena(sys.argv[1]) as arena:
    rows = arena.import_(sys.argv[2], rounds=1, workers=2).entries
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
print(json.dumps([Counter(row.status for row in rows), peak, time.process_time()]))
"""


def write_class(path, entrants):
    chance = random.Random(1)
    with zipfile.ZipFile(path, "w") as archive:
        for n in range(1, entrants + 1):
            archive.writestr(f"p{n}_{n}_{2 * n}_bot.py", BOT.format(n + 10))
            archive.writestr(f"p{n}_{n}_{2 * n + 1}_net.bin", chance.randbytes(ENTRY_MB * MEGABYTE))


def write_bomb(path):
    """One entrant's zip, which unpacks to 2 GB."""
    inner = path.with_name("inner.zip")
    with zipfile.ZipFile(inner, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("bot.py", BOT.format(1))
        with archive.open("zeros", "w", force_zip64=True) as file:
            for _ in range(2048):
                file.write(bytes(MEGABYTE))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(inner, "p1_1_2_bot.zip")


def measure(title, write, *arguments):
    with TemporaryDirectory() as folder:
        path = Path(folder, "submissions.zip")
        write(path, *arguments)
        command = [sys.executable, "-c", IMPORT, Path(folder, "home"), path]
        statuses, peak, seconds = json.loads(subprocess.check_output(command, cwd=folder))
        size = path.stat().st_size / MEGABYTE
    print(
        f"{title}: {size:,.0f} MB, {statuses}, peak {peak} MB, {seconds:.1f} s of CPU", flush=True
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entrants", type=int, default=103)
    entrants = parser.parse_args().entrants
    measure("A tenth of the class", write_class, max(entrants // 10, 1))
    measure("The class", write_class, entrants)
    measure("A bomb", write_bomb)
