"""A comparison of two bots, while it runs and at its verdict."""

from rich.console import Group, RenderableType
from rich.text import Text

from arena_leaderboard.sequential import CONFIDENCE, SequentialTest
from arena_leaderboard.terminal.charts import Axis, Drawn, Pen
from arena_protocol.text import plural

_COLOURS = {None: "cyan", "better": "green", "worse": "red", "same": "blue", "undecided": "yellow"}
_WIDEST = 79
_REACHES = (0.05, 0.1, 0.25, 0.5, 1, 2, 3)


def comparison_view(
    comparison: SequentialTest, *, new: str, old: str, width: int
) -> RenderableType:
    # Read now: a live display may draw from another thread while samples are being added.
    verdict, samples, difference = comparison.verdict, comparison.samples, comparison.difference
    low, high = comparison.interval
    margin, colour = comparison.margin, _COLOURS[verdict]
    sentence = {
        None: f"{new} against {old}",
        "better": f"{new} is stronger than {old}",
        "worse": f"{new} is weaker than {old}",
        "same": f"{new} is within {margin:g} of a place of {old}",
        "undecided": f"the budget ran out before {new} was told apart from {old}",
    }[verdict]

    def draw(pen: Pen) -> RenderableType:
        # The scale moves in a few steps, so that a live bar is seen to shrink.
        extent = max(-low, high, 1.5 * margin)
        reach = next((step for step in _REACHES if step >= extent), comparison.seats - 1)
        odd_width = (min(pen.width, _WIDEST) - 1) | 1
        axis = Axis(-reach, reach, odd_width)
        return Group(
            Text.assemble((f"{verdict or 'running'}: ", f"bold {colour}"), pen.text(sentence)),
            Text.assemble(
                (f"{difference:+z.3f}", "bold"),
                " places gained a match",
                (f" ({CONFIDENCE:.0%} interval {low:+z.3f} to {high:+z.3f})", "dim"),
            ),
            Text(),
            axis.bar(low, difference, high, colour, pen),
            *_scale(axis, margin, pen),
            Text(),
            Text(
                f"{samples:,} of at most {plural(comparison.budget, 'deal')}; "
                f"[ ] is the margin, {margin:g} of a place",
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
