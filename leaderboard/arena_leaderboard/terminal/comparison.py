"""A comparison of two bots, while it runs and at its verdict."""

import math

from rich.console import Group, RenderableType
from rich.text import Text

from arena_leaderboard.sequential import CONFIDENCE, SequentialTest
from arena_leaderboard.terminal.charts import Axis, Drawn, Pen
from arena_protocol.text import plural

_COLOURS = {None: "cyan", "better": "green", "worse": "red", "same": "blue", "undecided": "yellow"}
_WIDEST = 79
_STEPS = (1, 2.5, 5, 10)


def comparison_view(
    comparison: SequentialTest, *, new: str, old: str, width: int
) -> RenderableType:
    # Read now: a live display may draw from another thread while samples are being added.
    verdict, samples, difference = comparison.verdict, comparison.samples, comparison.difference
    low, high = comparison.interval
    margin, colour = comparison.margin, _COLOURS[verdict]
    unit, copies, furthest = comparison.unit, comparison.copies, comparison.reach
    amount = f"{margin:g} of a place" if unit == "places" else f"{margin:g} {unit}"
    different = plural(samples - copies, "different deal")
    sentence = {
        None: f"{new} against {old}",
        "better": f"{new} is stronger than {old}",
        "worse": f"{new} is weaker than {old}",
        "same": f"{new} is within {amount} of {old}",
        "undecided": f"the budget ran out before {new} was told apart from {old}",
    }[verdict]
    if comparison.is_spent:
        sentence = f"{different} cannot tell {new} from {old}, and the rest are copies"

    def draw(pen: Pen) -> RenderableType:
        # The scale moves in a few steps, so that a live bar is seen to shrink.
        extent = max(-low, high, 1.5 * margin) or furthest
        decade = 10.0 ** math.floor(math.log10(extent))
        reach = next(step * decade for step in _STEPS if step * decade >= extent)
        reach = min(reach, comparison.seats - 1) if unit == "places" else reach
        odd_width = (min(pen.width, _WIDEST) - 1) | 1
        axis = Axis(-reach, reach, odd_width)
        return Group(
            Text.assemble((f"{verdict or 'running'}: ", f"bold {colour}"), pen.text(sentence)),
            Text.assemble(
                (f"{difference:+z.3f}", "bold"),
                f" {unit} gained a match",
                (f" ({CONFIDENCE:.0%} interval {low:+z.3f} to {high:+z.3f})", "dim"),
            ),
            Text(),
            axis.bar(low, difference, high, colour, pen),
            *_scale(axis, margin, pen),
            Text(),
            Text(
                f"{samples:,} of at most {plural(comparison.budget, 'deal')}"
                + f" ({different})" * bool(copies)
                + f"; [ ] is the margin, {amount}",
                "dim",
            ),
        )

    return Drawn(draw, width)


def _scale(axis: Axis, margin: float, pen: Pen) -> tuple[Text, Text]:
    zero = axis.width // 2
    side = min(max(axis.cell(margin) - zero, 1), zero)
    rule = [pen.pick("─", ".")] * axis.width
    rule[zero - side], rule[zero + side], rule[zero] = "[", "]", pen.pick("┼", "|")
    labels = f"{axis.low:+g} worse".ljust(zero) + "0" + f"better {axis.high:+g}".rjust(zero)
    return Text("".join(rule), "dim"), Text(labels, "dim")
