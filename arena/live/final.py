"""The final: an ordinary tournament under [schedule], on a seed that nothing has used."""

from arena.errors import HostError
from arena.live.contest import Contest
from arena.model.history import Tournament
from arena.model.live import UNTRIED
from arena.play.runner import Runner
from arena.settings import Schedule
from arena.tournament.proposal import TournamentRequest
from arena.tournament.run import Run
from arena.tournament.start import admit, connect, play_tournament, require_same_rules
from arena.wording import some
from arena.workspace import Workspace, choose_seed


def open_runner(space: Workspace, workers: int | None, cluster: str | None) -> Runner:
    """Refuses unless the sandbox holds."""
    runner = space.pool(workers) if cluster is None else connect(space, cluster, workers)
    admit(runner, space.config())
    return runner


def play_final(
    space: Workspace, contest: Contest, workers: int | None, cluster: str | None
) -> Tournament:
    """Starts it, or resumes it, or only returns it."""
    final = contest.final()
    if final is None:
        if owners := sorted({each.owner for each in contest.live.with_status(UNTRIED)}):
            space.progress.remark(
                f"Warning: the final lacks an upload of {some(owners)}, which this machine failed "
                f"to try out. It is kept in {contest.uploads}."
            )
        seed = choose_seed(None)
        contest.live.announce_final(seed)
        request = TournamentRequest(
            contest.config, (), Schedule(), seed, False, gauntlet=None, with_reference=True
        )
        play_tournament(space, request, workers, cluster)
    elif not final.finished:
        runner = open_runner(space, workers, cluster)
        with space.home.tournament_lock():
            _resume(space, runner, space.home.store.tournaments.get(final.id))
    if (final := contest.final()) is None or not final.finished:
        raise HostError("The final is unfinished, because blocks of it were set aside.")
    return final


def _resume(space: Workspace, runner: Runner, final: Tournament) -> None:
    if not final.finished:  # Another command may have finished it before the lock was taken.
        require_same_rules(space.home, final.ladder.config)
        space.progress.remark(f"Resuming the final, tournament {final.id}.")
        Run(space.home, final).play(runner, space.progress)
