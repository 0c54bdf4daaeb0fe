"""Text that must fit: names that stay distinct, lists of terms, and a stream's encoding."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from os.path import commonprefix

from rich.cells import cell_len, set_cell_size
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.segment import Segment
from rich.table import Table
from rich.text import Text

_HEAD = len("stand-in")
_MIN_WIDTH = 8


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def short_names(names: Sequence[str], width: int, cut: str = "…") -> list[str]:
    """Distinct names stay distinct, in `width` cells or fewer. `cut` marks what is left out."""
    width = max(width, _MIN_WIDTH)
    short = [_shortened(name, set(names) - {name}, width, cut) for name in names]
    if len(set(short)) == len(short):
        return short
    return [f"{_cut_middle(name, width - 2, cut)}#{seat}" for seat, name in enumerate(short)]


def _shortened(name: str, others: set[str], width: int, cut: str) -> str:
    if cell_len(name) <= width:
        return name
    prefixes = (commonprefix([name, other]) for other in others)  # noqa: RUF071
    shared = max(prefixes, key=len, default="")
    head = min(_HEAD, width // 2)
    if cell_len(shared) <= head:
        return _cut_middle(name, width, cut)
    room = width - head - 1
    # Resume at a word: the earliest from which all fits, or one just before the difference.
    words = [match.end() for match in re.finditer(r"(?=@)|[^\w@]|_", shared)]
    starts = [start for start in words if cell_len(name[start:]) <= room]
    near = [start for start in words if len(shared) - start <= room // 3]
    start = min([*starts, *near, len(shared)])
    rest = _cut_middle(name[start:], room, cut)
    if not rest:
        return _cut_middle(name, width, cut)
    return set_cell_size(name, width - 1 - cell_len(rest)).rstrip() + cut + rest


def _cut_middle(name: str, width: int, cut: str) -> str:
    """Versions and twins differ at the end."""
    if cell_len(name) <= width:
        return name
    tail = set_cell_size(name[::-1], width // 3)[::-1].lstrip()
    return set_cell_size(name, width - 1 - width // 3).rstrip() + cut + tail


def glossary(terms: Iterable[tuple[str, str]]) -> Table:
    table = Table.grid(padding=(0, 1))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for term, meaning in terms:
        table.add_row(Text(term), Text(meaning))
    return table


def flowed(keys: Iterable[tuple[str, str]], width: int, style: str = "bold cyan") -> list[Text]:
    """As many to a line as fit."""
    return [line for line, _ in counted_lines(keys, width, style)]


def counted_lines(
    keys: Iterable[tuple[str, str]], width: int, style: str = "bold cyan"
) -> Iterator[tuple[Text, int]]:
    """The lines of `flowed`, each with its number of keys."""
    line, count = Text(), 0
    for key, meaning in keys:
        entry = Text.assemble((key, style), f" {meaning}".rstrip())
        if count and line.cell_len + 2 + entry.cell_len > width:
            yield line, count
            line, count = Text(), 0
        line.append("  " * bool(count)).append_text(entry)
        count += 1
    if count:
        yield line, count


@dataclass(frozen=True)
class Encodable:
    """Shows question marks, of the same width, for what the console's encoding lacks."""

    picture: RenderableType

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for segment in console.render(self.picture, options):
            text = segment.text
            if not _fits(text, options.encoding):
                text = "".join(c if _fits(c, options.encoding) else "?" * cell_len(c) for c in text)
            yield Segment(text, segment.style, segment.control)


def _fits(text: str, encoding: str) -> bool:
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        return False
    return True
