"""`submit --to` never sends what a bot.toml excludes."""

import io
import zipfile

import pytest

from arena.bots.read import read_entry
from arena.live.client import _pack


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("folder", ["", "agent/"])
def test_it_sends_what_a_local_submit_would_store(bare, folder, encoding):
    for name in ("bot.py", "private/key.txt", "notes.pdf", "data/w.txt", "../outer.txt"):
        bare.write(f"mine/{folder}{name}")
    manifest = bare.folder / "mine" / folder / "bot.toml"
    manifest.write_text('exclude = ["private", "*.pdf"]', encoding)
    sent = zipfile.ZipFile(io.BytesIO(_pack(bare.folder / "mine")[1])).namelist()
    assert sorted(sent) == list(read_entry(bare.folder / "mine").snapshot.files)
    assert f"{folder}data/w.txt" in sent and f"{folder}private/key.txt" not in sent
