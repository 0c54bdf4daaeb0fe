"""What a report and a site say of the results that went into them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from arena.model.values import Detailed, DetailT, Value
from arena.tournament.result_set import ResultSet
from arena.wording import some


@dataclass(frozen=True)
class Written(Value, Detailed[DetailT]):
    folder: Path
    tournaments: list[int]
    description: str
    """A sentence on what counted."""
    warnings: list[str]


def written(
    folder: Path, result_set: ResultSet, detail: DetailT, own_warnings: Sequence[str] = ()
) -> Written[DetailT]:
    numbers = [each.id for each in result_set.tournaments]
    warnings = [*result_set.warnings(), *own_warnings]
    if not result_set.named and len(numbers) > 1:
        warnings.append(
            f"Every tournament of ladder {result_set.ladder.id} counts, any practice included. To "
            f"count the latest alone, add --tournament {numbers[-1]}."
        )
    ranked = [result_set.versions[standing.id] for standing in result_set.standings]
    bare = [bot.name for bot in ranked if not (bot.alias or bot.sample)]
    if bare and any(bot.alias for bot in ranked):
        warnings.append(f"With no alias, and so public under their own names: {some(bare)}.")
    result: Written[DetailT] = Written(folder, numbers, result_set.describe(), warnings)
    return result._with(detail)
