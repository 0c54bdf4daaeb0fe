import os
from contextlib import ExitStack

import pytest

from arena.play.pool import Pool
from arena.workspace import Workspace


@pytest.fixture(scope="module")
def shared_worker():
    """Calls of the API reuse one real worker, whose start costs more than their few matches."""
    last = {}

    def pool(space, workers=None):
        setting = space.sandbox_spec, os.environ.get("PYTHONPATH")  # The games installed.
        if last.get("setting") != setting or any(each.block for each in last["pool"]._workers):
            stack.close()
            last.update(setting=setting, pool=stack.enter_context(Pool(setting[0], 1, None)))
        return last["pool"]

    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Workspace, "pool", pool)
        yield
