from arena.course.marks.report import NOTES as NOTES  # noqa: F401  SHIM

advice_lines = str.splitlines
