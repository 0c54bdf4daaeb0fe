"""Puts a site's files in a folder, and never changes a file that an earlier site did not write."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from arena_leaderboard.site.content import SiteError

MANIFEST = "arena-site.txt"
_HEADING = "# Written by `arena site`, which replaces these files and leaves all others alone."
_SITE_FILE = re.compile(r"((assets|bots|replays)/)?[a-z0-9_-]+\.(html|css|js|json|svg)")


class SiteFolder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._earlier = self._read_manifest()

    def replace(self, files: Mapping[str, bytes]) -> None:
        for name in sorted(self._earlier | files.keys()):
            self._check_free(name)
        self._path.mkdir(parents=True, exist_ok=True)
        # Listed first, so that the next run can tidy up after one that was cut short.
        self._write_manifest(self._earlier | files.keys())
        for name, data in files.items():
            self._write(name, data)
        for name in self._earlier - files.keys():
            stale = self._path / name
            stale.unlink(missing_ok=True)
            if stale.parent.is_dir() and not any(stale.parent.iterdir()):
                stale.parent.rmdir()
        self._write_manifest(files)

    def _read_manifest(self) -> set[str]:
        if not self._path.exists():
            return set()
        if not self._path.is_dir():
            raise SiteError(f"{self._path} is a file. A site needs a new or empty folder.")
        if not any(self._path.iterdir()):
            return set()
        manifest = self._path / MANIFEST
        lines = manifest.read_text("utf-8", "replace").splitlines() if manifest.is_file() else []
        if lines[:1] != [_HEADING] or not all(map(_SITE_FILE.fullmatch, lines[1:])):
            raise SiteError(
                f"{self._path} holds files that are not an arena site. "
                "Choose a new or empty folder."
            )
        return set(lines[1:])

    def _check_free(self, name: str) -> None:
        file = self._path / name
        folder = file.parent
        if folder != self._path and (folder.is_symlink() or folder.is_file()):
            obstacle = folder
        elif file.is_dir() or (name not in self._earlier and (file.exists() or file.is_symlink())):
            obstacle = file
        else:
            return
        raise SiteError(f"{obstacle} is not part of the earlier site, and is in the way. Move it.")

    def _write_manifest(self, names: Iterable[str]) -> None:
        self._write(MANIFEST, "\n".join([_HEADING, *sorted(names), ""]).encode())

    def _write(self, name: str, data: bytes) -> None:
        file = self._path / name
        file.parent.mkdir(exist_ok=True)
        file.unlink(missing_ok=True)  # Never write through a link.
        file.write_bytes(data)
