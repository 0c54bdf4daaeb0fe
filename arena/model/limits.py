from arena.model.snapshot import MAX_ARCHIVE_BYTES as MAX_ARCHIVE_BYTES  # noqa: F401  SHIM
from arena.model.snapshot import MAX_BYTES as MAX_BYTES  # noqa: F401  SHIM
from arena.model.snapshot import MEGABYTE as MEGABYTE  # noqa: F401  SHIM
from arena.model.snapshot import MAX_FILES as MAX_FILES  # noqa: F401  SHIM
