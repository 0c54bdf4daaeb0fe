from arena.course.marks.results import result_rows as result_rows
