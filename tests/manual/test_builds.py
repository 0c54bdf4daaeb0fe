"""What the manual says of builds is what the arena does."""

import re

from arena.bots import build, project
from arena.model.snapshot import MAX_BYTES
from arena.sandbox.compilers import COMPILERS
from tests.manual.pages import DOCS, blocks


def section(page, heading):
    return (DOCS / page).read_text().partition(f"\n## {heading}\n")[2].partition("\n## ")[0]


def test_the_commands():
    (shown,) = [each for each in blocks(DOCS / "sandbox.md", "text") if "gcc" in each]
    commands = [x for x in re.sub(r"\n +", " ", shown).splitlines() if not x.startswith("#")]
    assert commands == [x for each in COMPILERS.values() for x in (each.first, each.command) if x]


def test_the_limits():
    text, limits = section("sandbox.md", "Builds"), build.LIMITS
    assert re.findall(r"(?m)^\| .* \| (\d.*) \|$", text) == [
        f"{limits.cpu_seconds} s",
        f"{limits.idle_seconds} s",
        f"{limits.memory_mb:,} MB",
        f"{limits.threads}",
        f"{limits.disk_mb} MB in {limits.files:,} files",
        f"{limits.messages_mb} MB",
        f"{MAX_BYTES >> 20} MB",
    ]
    assert f"Up to {build.AT_ONCE} builds" in text


def test_the_languages_and_what_is_not_compiled():
    text = section("authors.md", "Compiled bots")
    rows = re.findall(r"(?m)^\| `(\w+)` \| (`\..*?) \|", text)
    shown = {lang: tuple(re.findall("`(.*?)`", suffixes)) for lang, suffixes in rows}
    assert shown == {lang: each.suffixes for lang, each in COMPILERS.items()}
    spare = re.findall("`(.*?)`", re.search(r"(?s)Not compiled:(.*?)\n-", text)[1])
    assert spare and all(project.is_spare(x if "." in x else f"{x}/a.c") for x in spare)
    assert f"first {build.SHOWN_LINES} lines" in text and f"{project.MAX_SOURCES:,} files" in text
