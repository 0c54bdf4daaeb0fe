"""A static site of one ladder, which opens from disk or from any web host."""

from arena_leaderboard.site.content import SiteContent, SiteError
from arena_leaderboard.site.pages import render_site
from arena_leaderboard.site.selection import MAX_REPLAYS, choose_replays

__all__ = ["MAX_REPLAYS", "SiteContent", "SiteError", "choose_replays", "render_site"]
