"""A static site of one ladder, which opens from disk or from any web host."""

from pathlib import Path

from arena_leaderboard.site.content import SiteContent, SiteError
from arena_leaderboard.site.folder import SiteFolder
from arena_leaderboard.site.pages import render_site
from arena_leaderboard.site.selection import MAX_REPLAYS, choose_replays

__all__ = ["MAX_REPLAYS", "SiteContent", "SiteError", "choose_replays", "write_site"]


def write_site(folder: Path, content: SiteContent) -> None:
    """Write into a new or empty folder, or over an earlier site. Raises SiteError.

    Nothing is touched until every page has been made.
    """
    try:
        target = SiteFolder(folder)
        target.replace(render_site(content))
    except OSError as error:
        cause = error.strerror or error
        raise SiteError(f"The site cannot be written to {folder}: {cause}.") from error
