"""Run by path, in the bots' own Python: plays logged messages to a bot, and stops in pdb."""

import pdb
import runpy
import sys
import traceback
from bdb import BdbQuit
from collections.abc import Callable
from typing import Any


def main() -> None:
    _, descriptor, *packages = sys.argv
    sys.path += packages  # The bots' Python need not have the SDK installed.
    import msgpack

    import arena_protocol.bot
    from arena_protocol.asking import LoggedAnswers
    from arena_protocol.seeding import seed_globals

    with open(int(descriptor), "rb") as file:
        plan = msgpack.unpack(file)
    debugger = pdb.Pdb()

    def run(act: Callable[[Any], object], *, on_start: Any = None, on_end: Any = None) -> None:
        def watched(turn: Any) -> object:
            if number != plan["stop"]:
                return act(turn)
            action = debugger.runcall(act, turn)
            if action is not None:  # As it is after `quit`.
                print(f"Move {number}: the bot answered {action!r}")
            sys.exit()

        conversation = arena_protocol.bot.Conversation(watched, on_start, on_end)
        logged = LoggedAnswers(plan["calls"])
        conversation.exchange = lambda ask: logged.answer(ask, (0, number))
        for number, message in plan["messages"]:
            if number == 0:
                seed_globals(message["seed"])
            conversation.reply(message)
        print("The bot took every message without an exception.")

    # The real `run` would take stdin and stdout away from pdb.
    arena_protocol.run = arena_protocol.bot.run = run
    if plan["plugin"]:
        runpy.run_path(plan["offer"])["offer"](*plan["plugin"])
    startup = runpy.run_path(plan["enter"])
    module = startup["enter"](plan["argv"], startup["Startup"](*plan["startup"]))
    path = module.__file__
    try:
        with open(path, "rb") as source:
            code = compile(startup["source_text"](source.read()), path, "exec", dont_inherit=True)
        if plan["stop"] == 0:
            debugger.run(code, module.__dict__)
        else:
            exec(code, module.__dict__)
    except BdbQuit:  # From the bot's own breakpoint().
        pass
    except (Exception, KeyboardInterrupt) as error:
        _post_mortem(debugger, error)


def _post_mortem(debugger: pdb.Pdb, error: BaseException) -> None:
    in_the_bot = error.__traceback__ and error.__traceback__.tb_next
    report = traceback.TracebackException(type(error), error, in_the_bot)
    report.stack[:] = [frame for frame in report.stack if frame.filename != __file__]
    print("".join(report.format()), end="", flush=True)
    if in_the_bot:  # A syntax error has no frame to examine.
        debugger.reset()
        debugger.interaction(None, in_the_bot)


if __name__ == "__main__":
    main()
