"""Keeps a picture printable on a stream that cannot encode all of its characters."""

from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.segment import Segment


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
