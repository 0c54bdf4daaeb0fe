"""Public names that say nothing of their owners."""

import re
import unicodedata
from collections.abc import Collection
from random import Random, SystemRandom

from arena.model.names import name_key

_QUALITIES = """
Agile Airy Arctic Azure Bold Brave Breezy Brisk Calm Clever Cobalt Copper Cosmic Crisp Curious Deft
Dusky Eager Fair Fleet Frosty Gentle Glad Glossy Golden Hidden Humble Icy Jolly Keen Kind Lively
Lofty Loyal Lucid Lucky Lunar Mellow Mighty Mild Nimble Noble Plucky Polar Proud Quick Quiet Rapid
Regal Serene Shy Silent Sleek Snowy Solar Spry Steady Stormy Swift Tidy Vivid Wild Witty Zesty
"""
_CREATURES = """
Alpaca Antelope Badger Beetle Bison Bobcat Caribou Cheetah Condor Cougar Coyote Cricket Dingo
Dolphin Eagle Egret Elk Falcon Ferret Firefly Gazelle Gecko Gibbon Giraffe Heron Ibex Ibis Iguana
Impala Jaguar Kestrel Kiwi Koala Lemur Llama Lobster Lynx Magpie Meerkat Moose Narwhal Newt Ocelot
Octopus Orca Osprey Otter Owl Pelican Penguin Puffin Puma Quail Rabbit Raccoon Seal Squid Stork
Tapir Toucan Turtle Walrus Wombat Zebra
"""


def new_alias(taken: Collection[str], private: str, chance: Random | None = None) -> str:
    """`taken` has the keys of names in use. No word of `private` is in it, even by chance."""
    words, tries = re.findall(r"[^\W\d_]{3,}", name_key(private))[:20], 0
    choose = (chance or SystemRandom()).choice
    while True:
        parts = [_QUALITIES] * min(1 + tries // 20, 3) + [_CREATURES]
        alias = " ".join(choose(part.split()) for part in parts)
        if name_key(alias) not in taken and not any(word in name_key(alias) for word in words):
            return alias
        tries += 1


def spellings(name: str) -> set[str]:
    """Two names share one if they differ only in case, accents, punctuation or order of words."""
    bare = re.sub("[\u0300-\u036f'\u2019]", "", unicodedata.normalize("NFD", name_key(name)))
    words = "".join(x if unicodedata.category(x)[0] in "LMN" else " " for x in bare).split()
    return {"".join(words), "".join(sorted(words))} if words else {bare}
