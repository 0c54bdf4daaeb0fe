"""An import tells the organiser what the class lacks, and each entrant what they can do."""

import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from arena import Arena
from arena.bots.missed import ENTRANT, Upload
from arena.bots.read import read_entry
from arena.bots.requirements import bots_python
from arena.course.importing import entries
from arena.live.client import _pack
from arena.model.misses import Miss
from arena.settings import Settings
from tests.bots.compiled import need
from tests.bots.uploads import BOT, bot, make_folder
from tests.course.course import write

LEARNER = bot("import os\nos.path.exists('Q.json')\ntry:\n    import no_torch\nexcept Exception: 0")


@pytest.mark.long
def test_the_organiser_and_the_owners_each_get_their_own_advice(arena):
    uploads = {
        "ann/bot.py": LEARNER,
        "ann/q.json": "",
        "ann/requirements.txt": "no-torch==2.3\nnumpy<1".encode("utf-16"),
        "ben/bot.py": BOT,
        "ben/pyproject.toml": '[project]\ndependencies = ["No_Torch"]',
        "cy.py": bot("import helpers"),
        "di.py": BOT,
        "eve.py": bot("try:\n    import no_jax\nexcept ImportError: 0"),
        "di/bot.py": BOT,
    }
    make_folder(arena.folder / "uploads", uploads)
    arena.write("roster.csv", "entry,owner\nann,Ann\nben,Ben\ncy.py,Cy\ndi,Di\neve.py,Eve\n")
    arena.write("arena.toml", "[schedule]\nseats = 3\n[options]\nrounds = 1")
    command = "import", "uploads", "--roster", "roster.csv", "--workers", 1
    said = " ".join(arena.run(*command).stdout.split())
    assert "It looked for Q.json, but the file is q.json" in said
    assert (
        "lacks: No_Torch, no-torch==2.3, for ann, ben import helpers, for cy import no_jax" in said
    )
    assert "numpy<1 (it has" in said
    assert "the same name" in said
    again = json.loads(arena.run(*command, "--json").stdout)
    assert len(again["lacking"]) == 4 and "unchanged" in {x["status"] for x in again["entries"]}
    assert "import no_jax, for eve" in again["lacking"]

    arena.run("tournament", "ann", "ben", "random", "--matches", 6, "--workers", 1)
    arena.run("report", "report")
    cy, di = ((arena.folder / f"report/owners/{x}/summary.txt").read_text() for x in ("Cy", "Di"))
    ann = " ".join((arena.folder / "report/owners/Ann/summary.txt").read_text().split())
    assert "try-out: It looked for Q.json, but the file is q.json" in ann
    assert "ask the organiser" in ann and "setting" not in ann
    assert "helpers.py is not in your upload. Upload a zip" in cy and "setting" not in cy
    assert "Only the organiser can mend this" in di and "the same name" not in di
    assert "the same name" in (arena.folder / "report/results.csv").read_text()


def test_a_failed_import_leaves_the_list_once_its_package_is_there(arena, monkeypatch):
    arena.write("arena.toml", "[options]\nrounds = 1")
    uploads = make_folder(arena.folder / "uploads", {"ann.py": LEARNER})
    with Arena(arena.home) as api:
        assert api.import_(uploads, workers=1).lacking == ["import no_torch, for ann"]
        real = bots_python(Settings())
        assert "numpy" in real.modules
        for more, lacking in (((), ["import no_torch, for ann"]), (["no_torch"], [])):
            python = replace(real, modules=real.modules.union(more))
            monkeypatch.setattr(entries, "bots_python", lambda _, python=python: python)
            assert api.import_(uploads, workers=1).lacking == lacking


@pytest.mark.long
def test_an_import_says_that_go_is_older_than_an_entry_asks(course):
    need("go")
    files = {"ann/go.mod": "module a\ngo 1.99\n", "ann/a.go": "package main\nfunc main() {}"}
    (row,) = course.take(files).values()
    assert "older than the go 1.99 of its go.mod" in row.notes[-1]


def test_a_live_upload_is_answered_for_its_entrant(course, pool):
    course.take({"ann.py": BOT}, "entry,owner\nann.py,Ann")
    course.runner = pool
    passed = course.hand_in("Ann", LEARNER, datetime.now(UTC))
    assert "Q.json, which is not in your upload. Only one file was sent" in passed.notes[0]
    refused = course.hand_in("Ann", bot("import helpers"), datetime.now(UTC))
    assert "helpers.py is not in your upload" in refused.reason
    assert "setting" not in " ".join([refused.reason, *passed.notes, *refused.notes])


def test_no_name_that_was_left_out_is_sent_and_a_miss_is_still_explained(tmp_path):
    private = ".secret/q.pkl", "raw/secret", "secret.pdf", "notes/secret.txt"
    manifest = "exclude = ['raw', '*.pdf', 'notes/*', 'rwa']"
    files = {"bot.py": BOT, "bot.toml": manifest, **dict.fromkeys(private, "")}
    name, content = _pack(make_folder(tmp_path / "mine", files))
    assert b"secret" not in content
    entry = read_entry(write(tmp_path, {name: content}) / name)
    assert entry.snapshot.files.keys() == {"bot.py", "bot.toml"}
    assert entry.warnings == read_entry(tmp_path / "mine").warnings != []
    causes = "like .secret is left out", "out raw.", "out *.pdf.", "out notes/*.", "is not in"
    for path, cause in zip((*private, "q.pkl"), causes, strict=True):
        assert cause in Upload(entry, ENTRANT).explain(Miss("file", path, path))
