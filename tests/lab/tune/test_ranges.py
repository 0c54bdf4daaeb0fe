import re

import numpy as np
import pytest

from arena import InvalidInput
from arena.bots.read import read_files
from arena.lab.seating import split_variant
from arena.lab.tune.ranges import parse_ranges, range_words
from arena.model.params import check_params, variant_label
from arena.source import param_defaults


@pytest.mark.parametrize(
    ("word", "start", "meaning"),
    [
        ("k=1:6", {}, "whole numbers from 1 to 6"),
        ("k=1:6", {"k": 2.0}, "real numbers from 1 to 6"),
        ("k=1:6:real", {}, "real numbers from 1 to 6"),
        (" k = -.5 : 6 ", {}, "real numbers from -0.5 to 6"),
        ("k=0:1", {"k": 0}, "real numbers from 0 to 1"),
        ("k=0:1:int", {}, "whole numbers from 0 to 1"),
        ("k=1e-3:10:log", {}, "real numbers from 0.001 to 10 on a log scale"),
        ("k=1:1000:log", {}, "whole numbers from 1 to 1000 on a log scale"),
        ('k=bold, 1,true,null,"2"', {}, 'one of bold, 1, true, null, "2"'),
    ],
)
def test_what_a_range_means(word, start, meaning):
    assert str(*parse_ranges([word], start)) == meaning


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "Say what to tune"),
        ("k", "takes KEY=LO:HI"),
        ("k=3", "One value goes in --param"),
        ("k=0..1", "needs two ends"),
        ("k=a:b", "'a' is not a number"),
        ("k=2:1", "low end comes first"),
        ("k=0:inf", "an end is from"),
        ("k=nan:1", "an end is from"),
        ("k=0:5:log", "low end above 0"),
        ("k=0:5:0.1", "log, int or real, not '0.1'"),
        ("k=0.5:5:int", "whole ends"),
        ("k=0,5:1,5", "not 0,5"),
        ("k=0:1,j=0:1", "its own --range"),
        ("k=a,", "empty"),
        ("k=1,1.0", "twice"),
        ("k=0:1 k=0:2", "names k twice"),
        (" ".join(f"k{at}=a,b" for at in range(25)), "the limit is 48"),
    ],
)
def test_a_bad_range_is_explained(words, cause):
    with pytest.raises(InvalidInput, match=re.escape(cause)):
        parse_ranges(words.split(), {})


@pytest.mark.parametrize(
    "text", ["-3:4", "1:1000:log", "1e-9:1e9:log", "-1.0:1.0", "5.00001:5.00002", "1.0:1.001:log"]
)
def test_values_fill_their_range_and_survive_a_command_line(text):
    (each,) = parse_ranges([f"k={text}"], {})
    values = [each.value(at) for at in np.linspace(0, 1, 400)]
    assert (values[0], values[-1]) == (each.low, each.high) and values == sorted(values)
    assert len(set(values)) >= (8 if each.whole else 400) and all(map(each.holds, values))
    assert [each.value(each.position(value)) for value in values] == values
    assert [repr(check_params({"k": value})["k"]) for value in values] == list(map(repr, values))


def test_python_writes_ranges_as_tuples_and_lists():
    given = {"a": (0.0, 1.0), "b": (1, 9, "log"), "c": ["x", "1", None], "d": "1,2"}
    assert range_words(given) == ["a=0.0:1.0", "b=1:9:log", 'c=x,"1",null', "d=1,2"]
    for bad, cause in ([0, 1], "two ends or two choices"), (3, "a tuple"), (["a,b", "c"], "comma"):
        with pytest.raises(InvalidInput, match=cause):
            range_words({"k": bad})


def test_only_plain_and_consistent_defaults_are_read_from_source():
    source = b"""
FEE: float = -1.5
def act(turn, params):
    turn.params.get("fee", FEE), params.get("style", "bold"), other.get("not", 1)
    params.get("twice", 1), params.get("twice", 2), params.get("computed", FEE * 2)
"""
    snapshot = read_files({"mine.py": source, "broken.py": b"params ("}, "mine.py").snapshot
    assert param_defaults(snapshot) == {"fee": -1.5, "style": "bold"}


@pytest.mark.parametrize(
    ("word", "bot", "params"),
    [
        ("sample:search", "sample:search", {}),
        ("sample:search:n=4", "sample:search", {"n": 4}),
        ("runs/k=1/bot.py", "runs/k=1/bot.py", {}),
        ("mine@2:k=0.5,order=a,b,url=x:y=1", "mine@2", {"k": 0.5, "order": "a,b", "url": "x:y=1"}),
    ],
)
def test_a_variant_is_a_bot_and_its_params(word, bot, params):
    assert split_variant(word) == (bot, params) and variant_label(bot, params) == word
