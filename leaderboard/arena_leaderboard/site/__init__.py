"""A static site of one ladder, which opens from disk or from any web host."""

from arena_leaderboard.site.content import MAX_REPLAYS, SiteContent, SiteError, choose_replays
from arena_leaderboard.site.pages import render_site

__all__ = ["MAX_REPLAYS", "SiteContent", "SiteError", "choose_replays", "render_site"]
