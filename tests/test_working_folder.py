"""Which folder a project starts in."""

import pytest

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
