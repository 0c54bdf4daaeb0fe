"""What an entrant needs to begin: the bots' software, and the starter kit."""

import io
import json
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from importlib.resources import files
from pathlib import Path
from string import Template

import arena_protocol
from arena.bots.requirements import bots_python
from arena.lab.new import SUFFIXES, starter_files
from arena.live import client, kit_play
from arena.live.challenges import client as challenges
from arena.live.contest import Contest
from arena.live.web.kit_guide import guide_values
from arena.model.match import RULES_VERSION, usual_seats
from arena.sandbox.compilers import COMPILERS, buildable
from arena.sandbox.program import RUNTIMES
from arena_protocol.games.origin import Origin, game_origin
from arena_protocol.games.registry import GROUP

_CLIENT_HERE, _CLIENT_IN_KIT = "from arena.live import client", "import kit_submit as client"


@dataclass(frozen=True)
class Briefing:
    seats: tuple[int, ...]
    python: str | None
    """None if the bots' Python is not on this machine, as it need not be with a cluster."""
    packages: list[tuple[str, str]]
    runtimes: list[str]
    languages: list[str]
    """The titles of those beside Python for which the kit has a starter."""
    kit: bytes


def prepare_briefing(contest: Contest) -> Briefing:
    seats = contest.settings.schedule.seats or (usual_seats(contest.config.game),)
    found = bots_python(contest.settings)
    python = found.version if found else None
    packages = [each[:2] for _, each in sorted(found.packages.items())] if found else []
    runtimes = [name for name in RUNTIMES if python and shutil.which(name)]
    titles = {lang: COMPILERS[lang].title for lang in buildable()}
    titles |= {"js": "JavaScript"} if "node" in runtimes else {}
    kit = _kit(contest, seats, titles)
    return Briefing(seats, python, packages, runtimes, list(titles.values()), kit)


def _kit(contest: Contest, seats: tuple[int, ...], titles: dict[str, str]) -> bytes:
    game = contest.config.game_name
    origin = game_origin(game)
    needs = " ".join(sorted({"msgpack", *_libraries(origin)}))
    url = contest.settings.serve.url or "URL"
    readme = _text("README.txt", title=contest.title, url=url, needs=needs)
    content = _files_of(Path(arena_protocol.__file__).parent, *origin.paths)
    if origin.paths:
        content |= _entry_point(origin)
        names = ", ".join(sorted({path.name for path in origin.paths}))
        readme += f"\nThe game's rules are in {names}. Keep them beside play.py. `arena check`\n"
        readme += "needs the game installed too: ask the organiser for its package.\n"
    libraries, check = _top_names(content), _text("version_check.py.in")
    player, challenger = (Path(x.__file__ or "").read_text("utf-8") for x in (kit_play, challenges))
    starters, rows = _starters(titles, game, taken=libraries)
    if rows:
        first = next(iter(starters)).partition("/")[0]
        readme += _text("LANGUAGES.txt", folders="\n".join(rows), first=first, url=url)
    guide = guide_values(contest, seats, content) | {"title": contest.title}
    readme += guide["models"].replace("## ", "")
    content |= starters | {
        "README.txt": readme.encode(),
        "arena.toml": _settings(contest, seats).encode(),
        "play.py": (check + _text("play.py.in", needs=needs, libraries=repr(libraries))).encode(),
        "kit_play.py": player.replace(_CLIENT_HERE, _CLIENT_IN_KIT).encode(),
        "submit.py": (check + _text("script.py.in", module="kit_submit")).encode(),
        "kit_submit.py": Path(client.__file__).read_bytes(),
        "challenge.py": (check + _text("script.py.in", module="kit_challenge")).encode(),
        "kit_challenge.py": challenger.replace(client.__name__, "kit_submit").encode(),
    }
    content["AGENTS.md"] = _text("AGENTS.md.in", **guide, url=url, needs=needs).encode()
    manifest = f"exclude = {json.dumps(_top_names(content))}\n"
    for path, data in starters.items():  # So that nobody's work there is left out in silence.
        if Path(path).stem.lower() == "bot" and Path(path).suffix != ".toml":
            manifest += f"# starter {path} {zlib.crc32(b''.join(data.split()))}\n"
    content |= starter_files("python", game) | {"bot.toml": manifest.encode()}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in content.items():
            archive.writestr(f"starter-kit/{name}", data)
    return packed.getvalue()


def _text(name: str, **values: str) -> str:
    return Template((files(__package__) / "kit_files" / name).read_text("utf-8")).substitute(values)


def _top_names(content: dict[str, bytes]) -> list[str]:
    return sorted({name.partition("/")[0] for name in content})


def _starters(
    titles: dict[str, str], game: str, taken: list[str]
) -> tuple[dict[str, bytes], list[str]]:
    """A folder for each language, and its line in the README."""
    content, rows = {}, []
    for lang, title in titles.items():
        folder = lang + "_bot" * (lang in taken)  # A game's package may be called go.
        for name, data in starter_files(lang, game).items():
            content[f"{folder}/{name}"] = data
            rows += [f"    {title:<12}{folder}/{name}"] * (name.lower() == f"bot{SUFFIXES[lang]}")
    return content, rows


def _files_of(*tops: Path) -> dict[str, bytes]:
    """Modules and packages, without their caches and hidden files."""
    found = {
        path.relative_to(top.parent): path
        for top in tops
        for path in (top, *sorted(top.rglob("*")))
    }
    return {
        name.as_posix(): path.read_bytes()
        for name, path in found.items()
        if path.is_file() and not any(x.startswith((".", "__pycache__")) for x in name.parts)
    }


def _entry_point(origin: Origin) -> dict[str, bytes]:
    """With these beside it, a script finds the game by name, as if it were installed."""
    folder = f"{re.sub(r'[-.]', '_', origin.package)}-{origin.version}.dist-info"
    about = f"Metadata-Version: 2.1\nName: {origin.package}\nVersion: {origin.version}\n"
    return {
        f"{folder}/METADATA": about.encode(),
        f"{folder}/entry_points.txt": f"[{GROUP}]\n{origin.entry} = {origin.target}\n".encode(),
    }


def _libraries(origin: Origin) -> Iterator[str]:
    """What the game needs, of what this machine got from an index. Anyone may take another name."""
    lines = (metadata.requires(origin.package) or []) if origin.paths else [origin.package]
    for line in lines:
        if not (name := re.match(r"[\w.-]+", line)) or re.search(r";.*\bextra\b", line):
            continue
        for package in metadata.distributions(name=name[0]):
            # Installers write this file for a package from a folder, a wheel's path or a URL.
            if package.name != "startups-arena" and not package.read_text("direct_url.json"):
                yield name[0]


def _settings(contest: Contest, seats: tuple[int, ...]) -> str:
    """Written anew, since the organiser's file also has paths, marks and comments."""
    config = contest.config
    sections: dict[str, dict[str, object]] = {
        "options": {**config.options, RULES_VERSION: config.rules_version},
        "limits": {**config.limits},
        "schedule": {"seats": list(seats)},
    }
    lines = [f"game = {json.dumps(config.game_name)}"]
    for name, values in sections.items():
        lines += "", f"[{name}]"
        for key, value in values.items():
            bare = key.isascii() and key.isidentifier()
            lines.append(f"{key if bare else json.dumps(key)} = {json.dumps(value)}")
    return "\n".join(lines) + "\n"
