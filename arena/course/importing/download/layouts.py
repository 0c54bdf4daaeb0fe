"""How each course system names the files and folders of a download."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from arena.course.importing.download import gradescope, systems
from arena.course.importing.download.parts import Piece, Top
from arena.course.matching import MOODLE


@dataclass(frozen=True)
class Layout:
    title: str
    pattern: str
    """For a whole name. Its groups are fields of a Piece."""
    id_kind: str
    is_likely: Callable[[list[Piece], Top], bool] = lambda pieces, top: True
    """For a pattern that ordinary names can fit too."""
    complete: Callable[[list[Piece], Top], None] = lambda pieces, top: None
    """Adds what the names do not say."""

    @property
    def tells_lateness(self) -> bool:
        return "late" in re.compile(self.pattern).groupindex


LAYOUTS = {
    "moodle": Layout(
        "Moodle",
        r"(?P<name>.+?)(_(?P<id>\d+))?_assignsubmission_(file_?(?P<file>.*)|(?P<skip>.+))",
        MOODLE,
        complete=systems.drop_stand_in_names,
    ),
    "blackboard": Layout(
        "Blackboard",
        r"(?P<id>.+?_.+?)_[^_\d]+_(?P<time>\d{4}(-\d\d){5})((?P<skip>\.txt)|_(?P<file>.+))",
        "login",
        complete=systems.read_receipts,
    ),
    "canvas": Layout(
        "Canvas",
        r"((?P<name>[^\s.]*?)_)??(?P<late>LATE_|late_)?(?P<id>\d+|anon_\w{5})_"
        r"((?P<serial>\d+)_(?P<file>.+)|(?P<skip>text|link)\.html)",
        "canvas",
        systems.are_canvas_ids,
        systems.drop_canvas_suffixes,
    ),
    "gradescope": Layout(
        "Gradescope",
        r"submission_(?P<id>(?P<serial>\d+))|(?P<skip>submission_metadata\.yml)",
        "id",
        lambda pieces, top: gradescope.METADATA in top.items,
        gradescope.read_metadata,
    ),
    "classroom": Layout(
        "GitHub Classroom",
        r"(?P<id>[\w.-]+)",
        "github",
        systems.are_repositories,
        systems.drop_assignment,
    ),
}
