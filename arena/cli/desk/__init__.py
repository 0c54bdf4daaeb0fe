"""The organiser's desk."""

from collections.abc import Callable

from arena.cli.desk import importing, reporting, sanctions

COMMANDS: dict[str, Callable[..., None]] = {
    "import": importing.import_folder,
    "report": reporting.report,
    "site": reporting.site,
    "disqualify": sanctions.disqualify,
    "reinstate": sanctions.reinstate,
}
