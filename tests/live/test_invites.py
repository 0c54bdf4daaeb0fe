import csv
import sys

import pytest

from arena import Arena, HostError, InvalidInput, NotFound
from arena.live.invites import invite
from tests.live.opened import workspace

ROSTER = """
    name,email,team,alias
    Ann Lee,ann@example.edu,Red,
    Bo Chen,bo@example.edu,Red,
    =Cy Diaz,cy@example.edu,,Comet
    Di Eng,di@example.edu,,miser
"""


@pytest.fixture
def api(arena, monkeypatch):
    monkeypatch.chdir(arena.folder)
    with Arena(arena.home) as api:
        yield api


def test_a_roster_gives_each_entrant_a_link_and_each_person_a_row(arena):
    arena.write("arena.toml", '[serve]\nurl = "https://example.edu/arena/"')
    invites = arena.json("invite", "--roster", arena.write("people.csv", ROSTER), "--csv", "to.csv")
    assert [list(each) for each in invites] == [["owner", "token"]] * 3
    with (arena.folder / "to.csv").open(encoding="utf-8-sig") as file:
        rows = {row["email"].partition("@")[0]: row for row in csv.DictReader(file)}
    links = {f"https://example.edu/arena/join#{each['token']}" for each in invites}
    assert {row["link"] for row in rows.values()} == links
    assert rows["ann"]["link"] == rows["bo"]["link"] and rows["cy"]["name"] == "'=Cy Diaz"
    assert rows["cy"]["alias"] == "Comet" and rows["di"]["alias"] not in ("", "miser")
    assert (arena.folder / "to.csv").stat().st_mode & 0o077 == 0
    assert "Everyone has a link" in arena.run("invite").stderr


def test_a_roster_is_read_in_the_encoding_given(arena):
    (roster := arena.folder / "people.csv").write_bytes("name\nŁukasz Żak\n".encode("cp1250"))
    with workspace(arena.home) as space:
        (only,) = invite(space, (), roster, None, None, organiser=False, encoding="cp1250")
    assert only.owner == "Łukasz Żak"


def test_a_new_invite_replaces_the_token_and_keeps_the_alias(arena, api):
    api.invite(roster=arena.write("people.csv", ROSTER))
    before, aliases = set(arena.sql("SELECT * FROM invite")), arena.sql("SELECT * FROM entrant")
    (again,) = api.invite("BO@example.edu", "ann lee")
    assert again.owner == "Red" and len(before - set(arena.sql("SELECT * FROM invite"))) == 1
    assert arena.sql("SELECT * FROM entrant") == aliases
    remarks = []
    api.invite("Anne Lee", progress=remarks.append)
    assert "Anne Lee is not on the roster" in str(remarks)


def test_an_owners_bot_gets_an_alias(arena, api):
    api.submit(arena.write("anns_bot.py"), owner="Ann", no_check=True)
    assert [each.owner for each in api.invite()] == ["Ann"]
    assert arena.sql("SELECT alias FROM bot WHERE owner = 'Ann'")[0][0]


def test_an_alias_gives_way_to_the_real_name_of_one_who_joins_later(arena, api):
    api.submit(arena.write("anns_bot.py"), owner="Ann", no_check=True)
    api.invite("Ann", "Di Eng", "Cy")
    arena.sql("UPDATE bot SET alias = 'chen bo' WHERE owner = 'Ann'")
    for owner, alias in ("Ann", "chen bo"), ("Di Eng", "Di Eng"), ("Cy", "Comet"):
        arena.sql("UPDATE entrant SET alias = ? WHERE owner = ?", alias, owner)
    remarks = []
    api.invite("Bo Chén", "Eng, Di", progress=remarks.append)
    aliases = dict(arena.sql("SELECT owner, alias FROM entrant"))
    assert arena.sql("SELECT alias FROM bot WHERE owner = 'Ann'") == [(aliases["Ann"],)]
    assert f"The alias of Ann is now {aliases['Ann']}: chen bo is" in str(remarks)
    assert aliases["Ann"] != "chen bo" and (aliases["Di Eng"], aliases["Cy"]) == ("Di Eng", "Comet")


def test_a_refused_invite_revokes_nothing(arena, api):
    with pytest.raises(NotFound, match="Nobody is known yet"):
        api.invite()
    api.invite("ann")
    before = arena.sql("SELECT * FROM invite")
    for owners, given, cause in (
        (["ann"], {"csv": arena.write("taken.csv", "kept")}, "taken.csv exists"),
        (["ann", " "], {}, "cannot be an owner"),
        (["ann", "a\nb"], {}, "cannot be an owner"),
        (["ann"], {"url": "example.edu"}, "url cannot be"),
        (["ann"], {"organiser": True}, "your own link alone"),
    ):
        with pytest.raises(InvalidInput, match=cause):
            api.invite(*owners, **given)
    assert arena.sql("SELECT * FROM invite") == before
    assert (arena.folder / "taken.csv").read_text() == "kept"


def test_serve_without_its_extra_says_how_to_install_it(api, monkeypatch):
    monkeypatch.setitem(sys.modules, "hypercorn", None)
    with pytest.raises(HostError, match=r"needs the server extra.* install .*hypercorn"):
        api.serve(port=0)
