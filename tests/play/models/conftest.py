import pytest

from tests.model_server import ModelServer
from tests.play.models.askers import ASKER, SETTINGS


@pytest.fixture
def server(arena):
    with ModelServer(lambda request: str(request.number)) as server:
        server.set = lambda **more: arena.write("arena.toml", SETTINGS + server.settings(**more))
        server.set()
        arena.write("asker.py", ASKER)
        yield server
