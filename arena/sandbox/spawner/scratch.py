"""Each bot's scratch folder: a sized tmpfs where namespaces work, else a plain folder."""

import os

from . import linux

SCRATCH_BYTES = 64 << 20
SCRATCH_FILES = 256


class Scratches:
    def __init__(self, base: str, *, try_mounts: bool) -> None:
        self._base = base
        self.mounted = try_mounts and linux.enter_private_mounts(base)

    def create(self) -> str:
        folder = os.path.join(self._base, os.urandom(8).hex())
        os.mkdir(folder, 0o700)
        if self.mounted:
            linux.mount_tmpfs(folder, SCRATCH_BYTES, SCRATCH_FILES)
        return folder

    def remove(self, folder: str) -> None:
        if self.mounted:
            linux.unmount(folder)
            os.rmdir(folder)
        else:
            remove_tree(folder)

    def close(self) -> None:
        self.remove(self._base)


def remove_tree(top: str) -> None:
    """Remove a folder whatever its depth, and whatever modes a bot gave to the folders in it."""
    os.chmod(top, 0o700)
    pending = [top]
    while pending:
        folder = pending.pop()
        with os.scandir(folder) as listing:
            entries = list(listing)
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                # Lifting each folder to the top keeps every path short.
                os.chmod(entry.path, 0o700)
                pending.append(os.path.join(top, os.urandom(8).hex()))
                os.rename(entry.path, pending[-1])
            else:
                os.unlink(entry.path)
        if folder != top:
            os.rmdir(folder)
    os.rmdir(top)
