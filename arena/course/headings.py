from arena.course.sheet import ID_KINDS as ID_KINDS  # noqa: F401  SHIM
from arena.course.sheet import find_columns as find_columns  # noqa: F401  SHIM
