"""A try-out tells what a bot in another language than Python looked for in vain."""

import re

import pytest

from arena import Arena
from arena.sandbox.spawner.lookups import CALLS
from arena.sandbox.syscalls import ALLOWED, GUARDED
from tests.bots.compiled import PLAY_C, need
from tests.bots.uploads import make_folder

LEARNER = r"""
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
int main(void) {
    struct stat facts;
    char mine[999];
    if (!fopen("data/Book.txt", "r") || stat("data", &facts)) return 1;
    fopen("models/best.bin", "rb");
    access("data\\Table.txt", R_OK);
    stat("/Users/ann/shark/data/Odds.txt", &facts);
    fopen("book.txt", "r");
    fopen("log.txt", "a");
    sprintf(mine, "%s/mine", getenv("TMPDIR"));
    if (fopen(mine, "r") || !fopen(mine, "w") || chmod(mine, 0600)) return 2;
    if (fopen("HOST", "r") || errno != EACCES) return 3;
    if (open(mine, O_RDONLY | O_TRUNC) >= 0 || errno != EPERM) return 4;
    if (chdir("data") || !fopen("Book.txt", "r")) return 5;
    dup2(open("Book.txt", O_RDONLY), 2);
    fopen("unheard", "r");
    return fgetc(fopen("Book.txt", "r")) == EOF ? play() : 6;
}
"""


@pytest.fixture
def warnings(arena):
    arena.write("arena.toml", "[options]\nrounds = 1")

    def warnings(path):
        said = []
        with Arena(arena.home) as api:
            api.submit(path, progress=lambda each: said.append(each.message))
        return [each.removeprefix("Warning: ") for each in said if each.startswith("Warning")]

    return warnings


def test_the_numbers_are_those_of_the_filter():
    assert CALLS.items() <= (ALLOWED | GUARDED).items()


def test_a_compiled_bot_is_told_what_it_missed_and_is_confined_as_ever(arena, warnings):
    need("c")
    code = PLAY_C + LEARNER.replace("HOST", str(arena.write("of_the_host")))
    data = "Models/Best.bin", "data/Book.txt", "data/Table.txt", "data/Odds.txt"
    folder = make_folder(arena.folder / "shark", {"bot.c": code, **dict.fromkeys(data, "")})
    assert warnings(folder) == [
        "It looked for models/best.bin, but the file is Models/Best.bin. Letter case counts here.",
        r"It looked for data\Table.txt, but the file is data/Table.txt. Write paths with /.",
        "It looked for /Users/ann/shark/data/Odds.txt, but the file is data/Odds.txt. Write the "
        "path from the folder in which it runs, ./.",
    ]


@pytest.mark.long
@pytest.mark.parametrize(
    ("lang", "file", "load"),
    [
        ("java", "Bot.java", 'new java.io.File(String.format("q%d.txt", 1)).exists();'),
        ("go", "bot.go", 'os.ReadFile("q1.txt")'),
    ],
)
def test_a_starter_is_told_of_its_own_miss_and_no_other(arena, warnings, lang, file, load):
    need(lang)
    arena.run("new", "shark", "--lang", lang)
    path = arena.write("shark/Q1.txt").with_name(file)
    code = re.sub(r"\bmain\(.*\{\n", lambda found: f"{found[0]}{load}\n", path.read_text())
    path.write_text(code.replace("package main\n", 'package main\nimport "os"\n'))
    assert warnings(path.parent) == [
        "It looked for q1.txt, but the file is Q1.txt. Letter case counts here."
    ]
