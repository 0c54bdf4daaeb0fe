"""The templates and assets, which are the site's own and those in a game's web package."""

import base64
import hashlib
import re
from importlib import import_module
from importlib.resources import files
from importlib.resources.abc import Traversable
from inspect import cleandoc
from pathlib import PurePath
from typing import Any
from urllib.parse import quote

from jinja2 import (
    BaseLoader,
    ChoiceLoader,
    Environment,
    PackageLoader,
    PrefixLoader,
    StrictUndefined,
)
from markupsafe import Markup, escape

from arena_leaderboard.games import web_package
from arena_leaderboard.games.example import example_turn
from arena_leaderboard.watching import rules_label
from arena_protocol.text import plural, printable

COMPACT = (",", ":")


class Renderer:
    """With no `content` and `ladder` among the shared values, its pages stand alone.

    The templates of an `overlay` replace the site's, which they can extend as "site/NAME".
    """

    def __init__(self, game: str, overlay: BaseLoader | None = None, **shared: Any) -> None:
        self.assets = Assets(game)
        package = web_package(game)
        own = [PackageLoader(package, ".")] if package else []
        site = PackageLoader(__package__)
        above = [overlay, PrefixLoader({"site": site})] if overlay else []
        self._templates = Environment(
            loader=ChoiceLoader([*above, site, *own]),
            autoescape=True,
            optimized=False,  # Each template runs a few times, so compiling is most of its cost.
            undefined=StrictUndefined,
            finalize=_as_text,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.policies["json.dumps_kwargs"] = {"separators": COMPACT}
        self._templates.filters.update(
            plural=plural,
            ordinal=_ordinal,
            number=format,
            commands=_commands,
            paragraphs=_paragraphs,
            rules_label=rules_label,
        )
        self._templates.globals.update(
            shared,
            web=package and import_module(package),
            assets=self.assets,
            example_turn=example_turn,
            standalone="content" not in shared,
        )

    def page(self, root: str, template: str, **values: Any) -> bytes:
        """`root` leads from the page to the top of the site."""
        return self._templates.get_template(template).render(root=root, **values).encode()


def _as_text(value: object) -> object:
    """Escaping stops markup, but not the characters that reorder a line or cannot be encoded."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _commands(sentence: str) -> Markup:
    return Markup(re.sub(r"`(arena \w+)`", r"<code>\1</code>", str(escape(printable(sentence)))))


def _paragraphs(text: str) -> list[list[str]]:
    """Each as one line, unless it is laid out, as a diagram or a list is."""
    blocks = [block.splitlines() for block in re.split(r"\n\s*\n", cleandoc(text)) if block.strip()]
    return [
        lines if any(re.match(r"[\s*|-]", line) for line in lines) else [" ".join(lines)]
        for lines in blocks
    ]


def _ordinal(number: int) -> str:
    ending = {1: "st", 2: "nd", 3: "rd"}.get(0 if number % 100 in (11, 12, 13) else number % 10)
    return f"{number}{ending or 'th'}"


def file_stem(text: str) -> str:
    """Safe on every file system and in every address, and the same each time a site is written."""
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


class Assets:
    """The style sheets, scripts and icon of a game's pages."""

    def __init__(self, game: str) -> None:
        package = web_package(game)
        # Renamed, so that no game's file can take the place of another's, or of the site's.
        own = {
            f"game-{file_stem(f'{package}/{name}')}{PurePath(name).suffix}": data
            for name, data in (_read(files(package)) if package else {}).items()
            if not name.endswith(".svg")
        }
        self.files = _read(files(__package__) / "assets") | own
        self.game_styles = [name for name in own if name.endswith(".css")]
        self.game_scripts = [name for name in own if name.endswith(".js")]

    def address(self, name: str) -> str:
        """It changes with the content, so that no browser uses an old script on a new page."""
        return f"assets/{name}?{hashlib.sha256(self.files[name]).hexdigest()[:8]}"

    def text(self, name: str) -> Markup:
        return Markup(self.files[name].decode())

    def image(self, name: str) -> str:
        return f"data:image/svg+xml,{quote(self.files[name])}"

    def hashes(self, suffix: str) -> str:
        """For a Content-Security-Policy that allows these files inline, and nothing else."""
        return " ".join(
            f"'sha256-{base64.b64encode(hashlib.sha256(data).digest()).decode()}'"
            for name, data in self.files.items()
            if name.endswith(suffix)
        )


def _read(folder: Traversable) -> dict[str, bytes]:
    # As text, because a browser hashes an inline file with plain line endings.
    return {
        file.name: file.read_text("utf-8").encode()
        for file in sorted(folder.iterdir(), key=lambda file: file.name)
        if file.name.endswith((".css", ".js", ".svg"))
    }
