"""The static site, and one match as one page."""
