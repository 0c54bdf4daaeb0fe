"""An entrant's page tells what their bot missed."""

import pytest

from tests.bots.uploads import bot
from tests.live.web.serving import Server, invite, settings

pytestmark = pytest.mark.long


def test_a_miss_is_on_the_entrants_page_as_text(arena):
    arena.write("arena.toml", settings())
    token = invite(arena, "ann")["ann"]
    with Server(arena) as server:
        ann = server.caller(token)
        verdict = ann.upload(bot("import os\nos.path.exists('<img src=x>.json')").encode())
        assert verdict["status"] == "new" and "<img src=x>.json" in verdict["notes"][0]
        page = server.browser(token).get("/me").text
        assert "It looked for &lt;img src=x&gt;.json, which is not in your upload" in page
        assert "<img src=x>" not in page
