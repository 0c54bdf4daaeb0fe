"""The command line, made from the API's signatures. Only the command that is named is built."""

from collections.abc import Collection
from importlib import import_module
from inspect import Parameter, Signature, getdoc, signature
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from arena import __version__
from arena.api import COMMANDS, TerminalArena
from arena.arguments import Help, convert
from arena.errors import UsageError
from arena.model.params import parse_params, split_pairs

_HEADINGS = {
    "main_job": "The main job",
    "authors": "For bot authors",
    "organisers": "For organisers",
    "game_authors": "For game authors",
}
_HOME_HELP = "The state folder. Default: ARENA_HOME, or the nearest .arena."
_Home = Annotated[str | None, typer.Option(metavar="DIR", help=_HOME_HELP)]


class _Declared:
    """A parameter of a method or of a view, as a word or a flag."""

    def __init__(self, parameter: Parameter, *, is_word: bool) -> None:
        notes = getattr(parameter.annotation, "__metadata__", ())
        self.help = next((each for each in reversed(notes) if isinstance(each, Help)), Help(""))
        self.parameter, self.key, self.is_word = parameter, parameter.name, is_word
        self.spellings = self.help.spelling.split() or [f"--{self.key.replace('_', '-')}"]
        self.name = self.help.value.strip("[].") if is_word else self.spellings[-1]
        self.is_required = parameter.default is parameter.empty
        self.takes_several = self.help.value.endswith("...")
        self.takes_pairs = self.help.value == "KEY=VALUE"
        self.repeats = self.takes_several or self.takes_pairs or parameter.default == ()

    @property
    def text(self) -> str:
        return self.help.text + " Required." * self.is_required + " May be repeated." * self.repeats

    def for_typer(self) -> Parameter:
        """Typer hands over text. `value` gives it its type, by the API's own rule."""
        kind = list[str] if self.repeats else str if self.help.value else bool
        option = typer.Option(None, *self.spellings, metavar=self.help.value, help=self.text)
        return Parameter(self.key, Parameter.KEYWORD_ONLY, default=option, annotation=kind)

    def value(self, given: Any) -> Any:
        if self.takes_pairs:
            pairs = split_pairs(given, self.name)
            given = pairs if self.key == "options" else parse_params(given)
        return convert(self.parameter, given, self.name)


class _Syntax:
    """The words and flags of one command."""

    def __init__(self, name: str) -> None:
        group, method = COMMANDS[name]
        self.name, self.method = name, method.__name__
        self.view = getattr(import_module(f"arena.cli.{group}"), self.method)
        parameters = list(signature(method).parameters.values())[1:]
        declared = [_Declared(each, is_word=each.kind != each.KEYWORD_ONLY) for each in parameters]
        self.words = [each for each in declared if each.is_word]
        self.flags = [each for each in declared if each.help.text and not each.is_word]
        for_the_view = list(signature(self.view).parameters.values())[1:]
        self.view_flags = [_Declared(each, is_word=False) for each in for_the_view]
        self.usage = " ".join(each.help.value for each in self.words if each.help.value)
        self.is_open = "..." in self.usage
        self.fewest = sum(not each.startswith("[") for each in self.usage.split())

    def spread(self, arguments: list[str]) -> list[str]:
        """Typer gives a flag one word, so `--against A B` becomes `--against A --against B`."""
        several = {flag.name for flag in self.flags if flag.takes_several}
        spread, flag = list[str](), ""
        for at, word in enumerate(arguments):
            if word == "--":
                return spread + arguments[at:]
            if word.startswith("-"):
                flag = word.partition("=")[0]
            elif flag in several and spread[-1] != flag:
                spread.append(flag)
            spread.append(word)
        return spread

    def run(
        self, context: typer.Context, home: str | None, words: list[str] | None, **texts: Any
    ) -> int:
        from arena.cli.call import Call  # It loads rich, which the list of commands does not need.

        words = list(words or ())
        texts = {key: text for key, text in texts.items() if text not in (None, [], ())}
        fewest, most = self.fewest, len(self.words)
        if "to" in texts:  # The contest supplies the others.
            fewest = most = sum(each.is_required for each in self.words if each.help.value)
        # The command's own words may come last, as in `compare --against A NEW OLD`.
        for flag in (each for each in reversed(self.flags) if each.takes_several):
            values, at = texts.get(flag.key, []), len(words)
            while len(words) < most and len(values) > 1:
                words.insert(at, values.pop())
        if len(words) < fewest or (len(words) > len(self.words) and not self.is_open):
            given = f"was given {' '.join(words)}" if words else "was given none"
            raise UsageError(f"{self.name} takes {self.usage or 'only flags'}, and {given}.")
        flags, view_flags = (
            {each.key: each.value(texts[each.key]) for each in group if each.key in texts}
            for group in (self.flags, self.view_flags)
        )
        with TerminalArena(home or context.obj) as arena:
            call = Call(arena, self.method, words, flags)
            for flag in (each for each in self.flags if each.is_required and each.key not in flags):
                call.missing = f"{self.name} needs {flag.name} {flag.help.value}. {flag.help.text}"
            self.view(call, **view_flags)
        return call.failed


def _add_command(app: typer.Typer, name: str) -> None:
    syntax = _Syntax(name)

    class Command(TyperCommand):
        """Typer's own help would name Python's types."""

        def parse_args(self, ctx: Any, args: list[str]) -> Any:
            return super().parse_args(ctx, syntax.spread(args))

        def collect_usage_pieces(self, ctx: Any) -> list[str]:
            return ["[OPTIONS]", *syntax.usage.split()]

        def format_options(self, ctx: Any, formatter: Any) -> None:
            words = [(each.help.value, each.help.text) for each in syntax.words if each.help.text]
            flags = [
                (
                    f"{', '.join(sorted(each.opts, key=len))} {each.metavar or ''}".strip(),
                    getattr(each, "help", ""),
                )
                for each in self.get_params(ctx)
                if each.param_type_name == "option"
            ]
            for heading, rows in (("Arguments", words), ("Options", flags)):
                if rows:
                    with formatter.section(heading):
                        formatter.write_dl(rows)

    def run(**given: Any) -> int:
        return syntax.run(**given)

    keyword = Parameter.KEYWORD_ONLY
    parameters = [
        Parameter("context", keyword, annotation=typer.Context),
        Parameter("words", keyword, default=typer.Argument(None), annotation=list[str]),
        *(flag.for_typer() for flag in (*syntax.flags, *syntax.view_flags)),
        Parameter("home", keyword, default=None, annotation=_Home),
    ]
    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    family = [f"`arena {other}`" for other in COMMANDS if other.startswith(f"{name} ")]
    epilog = f"See also {' and '.join(family)}." if family else None
    app.command(name, cls=Command, help=_summary(name), epilog=epilog)(run)


def _summary(name: str) -> str:
    return (getdoc(COMMANDS[name][1]) or "").partition("\n")[0]


class _Group(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if (two_words := " ".join(args[:2])) in COMMANDS:
            args = [two_words, *args[2:]]
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, COMMANDS))
        for group, heading in _HEADINGS.items():
            names = [name for name in COMMANDS if COMMANDS[name][0] == group]
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), _summary(name)) for name in names])


def build_app(words: Collection[str]) -> typer.Typer:
    """The commands among `words` work. The others are only names, for suggestions."""
    app = typer.Typer(
        cls=_Group,
        add_completion=False,
        rich_markup_mode=None,  # Drawing the help with rich would double the time that it takes.
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback(invoke_without_command=True)(_arena)
    for name in COMMANDS:
        if name in words or name.split()[0] in words:
            _add_command(app, name)
        else:
            app.command(name)(lambda: None)
    return app


def _arena(
    context: typer.Context,
    home: _Home = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """A tournament runner for bots that play Startups, Fund or any turn-based game.

    Start with `arena tournament`, then `arena new my_bot.py` and `arena submit my_bot.py`.
    """
    context.obj = home
    if version or context.invoked_subcommand is None:
        print(f"arena {__version__}" if version else context.get_help())
        raise typer.Exit
