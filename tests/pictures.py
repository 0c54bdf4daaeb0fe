"""Takes the README's picture of the leaderboard: python -m tests.pictures"""

import io
import tempfile
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

from tests.command import REPOSITORY, Command
from tests.leaderboard.site.chromium import chromium

PAGE = """<body style="margin: 0"><pre style="display: inline-block; margin: 0; padding: 20px 24px;
font: 15px/1.3 'DejaVu Sans Mono', monospace; color: {foreground}; background: {background}"
>{code}</pre></body>"""


def main():
    with tempfile.TemporaryDirectory() as folder:
        arena = Command(Path(folder))
        arena.env |= {"FORCE_COLOR": "1", "TERM": "xterm-256color", "COLUMNS": "100"}
        table = arena.run("tournament").stdout
    console = Console(record=True, width=100, file=io.StringIO())
    console.print(Text.from_ansi(table.rstrip()), end="")
    html = console.export_html(theme=MONOKAI, inline_styles=True, code_format=PAGE)
    with chromium() as browser:
        page = browser.new_page(device_scale_factor=1.5)
        page.set_content(html)
        page.locator("pre").screenshot(path=REPOSITORY / "docs" / "images" / "leaderboard.png")


if __name__ == "__main__":
    main()
