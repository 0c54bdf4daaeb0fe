"""A site from made-up content, written as `arena site` writes one."""

from arena.model.progress import Reporter
from arena.publish.folder import output_folder
from arena.publish.site import _KIND, _write


def write_site(folder, content):
    with output_folder(folder, _KIND) as draft:
        _write(draft, content, Reporter())
