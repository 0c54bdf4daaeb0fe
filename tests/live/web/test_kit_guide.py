"""The kit's AGENTS.md is about the contest's own game and settings."""

import pytest

from tests.live.web.test_kit import unzip_kit
from tests.plugged import plug_in

STARTUPS = '[options]\nrounds = 1\npayment = "points"\n[limits]\nmove_ms = 77'
FACTS = {
    STARTUPS: ["77 ms", "each pay 3 points a share", "A match is one round", "\n  market: ["],
    'game = "fund"\n[serve]\nchallenge_minutes = 0': ["Fund Value", '"kind": "vet"', "has none"],
    'game = "highcard"': ["turn.legal\n  {", "## The rules\n\n"],
}


@pytest.mark.parametrize("settings", FACTS)
def test_it_has_the_rules_the_view_and_the_limits_and_is_short(tmp_path, monkeypatch, settings):
    plug_in(monkeypatch)
    guide = (unzip_kit(tmp_path, settings) / "AGENTS.md").read_text()
    assert not [fact for fact in FACTS[settings] if fact not in guide]
    assert len(guide) < 12_000 and "</" not in guide
    assert "turn.ask" not in guide
    assert ("anti-monopoly" in guide) == (settings == STARTUPS)
