from arena.course.marks.report import NOTES as NOTES

advice_lines = str.splitlines
