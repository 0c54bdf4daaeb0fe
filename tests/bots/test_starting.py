"""How a project starts: its working folder, its import path, and its script."""

import pytest

from arena.bots.read import read_files
from arena.source import Source

TRAINS = "open('../data/a.csv'), open('../data/b.csv')"


@pytest.mark.parametrize(
    ("code", "helper", "cwd"),
    [
        (f"def train(): {TRAINS}", "", ""),
        (f"class Agent:\n  def train(self): {TRAINS}", "", ""),
        (f"def train(): {TRAINS}\nif '--train' in sys.argv: train()", "", ""),
        (f"TRAIN = len(sys.argv) > 1\nif TRAIN: {TRAINS}", "", ""),
        (f"TRAIN = False\nif TRAIN or sys.argv[1:]: {TRAINS}", "", ""),
        ("import helper", f"if __name__ == '__main__': {TRAINS}", ""),
        (f"if __name__ == '__main__': {TRAINS}", "", "src"),
        (f"if '--train' not in sys.argv: {TRAINS}", "", "src"),
        (f"if len(sys.argv) > 1: pass\nelse: {TRAINS}", "", "src"),
        ("from helper import load as read", f"def load(): more()\ndef more(): {TRAINS}", "src"),
        (f"class Net(Module):\n  def forward(self): {TRAINS}", "", "src"),
    ],
)
def test_only_code_that_can_run_in_a_match_chooses_the_working_folder(code, helper, cwd):
    files = {"src/bot.py": f"open('data/w.txt')\n{code}", "src/helper.py": helper}
    files |= dict.fromkeys(["data/w.txt", "data/a.csv", "data/b.csv"], "")
    assert (
        Source({path: text.encode() for path, text in files.items()})
        .start("src/bot.py")
        .startup.cwd
        == cwd
    )


@pytest.mark.parametrize(
    ("code", "cwd"),
    [
        ("open(f'w{seats}.json'), TABLE['results'], 'see README.md'", "agent"),
        ("open(f'top{seats}.json')", ""),
        ("open('top%d.json' % seats)", ""),
        ("open('top4.json'), open(HERE / 'w4.json'), open(HERE / 'config.json')", ""),
        ("open(os.path.join(os.path.dirname(__file__), 'w4.json')), open('results/a.csv')", ""),
    ],
)
def test_only_relative_paths_choose_it_and_they_may_have_fields(code, cwd):
    data = "README.md", "top4.json", "results/a.csv", "agent/w4.json", "agent/config.json"
    files = dict.fromkeys(data, b"") | {
        "agent/bot.py": f"HERE = Path(__file__).parent\n{code}".encode()
    }
    assert Source(files).start("agent/bot.py").startup.cwd == cwd


def test_a_project_with_a_manifest_imports_its_own_modules_before_the_librarys():
    source = Source({"agent/main.py": b"import statistics", "statistics.py": b""})
    assert source.start("agent/main.py", home="").startup.import_first == ("agent", "")


def test_a_lone_script_cannot_hide_the_library_of_its_name():
    source = Source({"fractions.py": b"import fractions", "README.md": b""})
    assert source.start("fractions.py").startup.import_first == ()


@pytest.mark.parametrize(("call", "warned"), [("main()", True), ("act(None)", False)])
def test_a_launcher_above_the_bot_is_named_as_a_rival_and_a_trainer_is_not(call, warned):
    player = b"from arena_protocol import run\ndef act(turn): 1\ndef main(): run(act)\n"
    player += b"if __name__ == '__main__': main()"
    entry = read_files({"go.py": f"import agent.b\nagent.b.{call}".encode(), "agent/b.py": player})
    assert bool(entry.warnings) == warned
