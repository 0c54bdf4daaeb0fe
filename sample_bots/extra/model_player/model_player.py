"""Lets a language model play any game. `arena submit model:NAME` enrols it.

Params: `model` names a [models.NAME] of the settings, and `tries` is the most calls a move.
"""

import re
from typing import Any

import any_words
import fund_words
import startups_words

from arena_protocol import ModelError, NoMove, Turn, run

MODEL = None  # The model's name, where no param can give it, as in a live contest.
WORDS = {"startups": startups_words, "fund": fund_words}
FORM = (
    "You may think briefly first. The last line of your answer must be the word MOVE, a space, "
    "and the number of your move, with nothing else on that line."
)


def act(turn: Turn[Any, Any, Any]) -> Any:
    if len(turn.legal) == 1:
        return turn.legal[0]
    words, tries = WORDS.get(turn.game, any_words), turn.params.get("tries", 3)
    moves = "\n".join(f"{n}. {words.move(turn, each)}" for n, each in enumerate(turn.legal, 1))
    ask = f"End with the line MOVE n, where n is from 1 to {len(turn.legal)}."
    # What never changes comes first, so that a server can cache it.
    messages = [
        {"role": "system", "content": f"{words.rules(turn)}\n\n{FORM}"},
        {"role": "user", "content": f"{words.position(turn)}\n\nYour moves:\n{moves}\n\n{ask}"},
    ]
    problem = ""
    for _ in range(tries):
        try:
            answer = turn.ask(messages, turn.params.get("model", MODEL))
            return turn.legal[chosen(answer, len(turn.legal)) - 1]
        except ValueError as error:
            problem = str(error)
        except ModelError as error:
            if error.kind == "unavailable":  # The model is not to blame.
                raise
            if error.kind not in ("truncated", "empty"):  # Asking again would not help.
                raise NoMove(f"The model was asked in vain ({error})") from None
            answer, problem = error.text, "The answer was empty or cut off, so be brief."
        messages += [
            {"role": "assistant", "content": answer.strip()[-500:] or "(nothing)"},
            {"role": "user", "content": f"{problem} {ask}"},
        ]
    raise NoMove(f"The model named no move in {tries} tries. {problem}")


def chosen(answer: str, moves: int) -> int:
    """Only the one form counts. A number found in prose may be a move that the model rejected."""
    found = re.fullmatch(r"MOVE ([0-9]{1,9})", answer.strip().rpartition("\n")[2].strip())
    if not found:
        raise ValueError("The last line was not just MOVE and a number.")
    if not 1 <= int(found[1]) <= moves:
        raise ValueError(f"There is no move {found[1]}.")
    return int(found[1])


if __name__ == "__main__":
    run(act)
