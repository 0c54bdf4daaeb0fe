from arena.store.files import Unwritable as Unwritable  # noqa: F401  SHIM
from arena.store.files import explained as explained  # noqa: F401  SHIM
