"""All that the routes work with."""

import time
from collections import deque

from arena.live.account import Accounts
from arena.live.contest import Contest
from arena.live.supervisor import Supervisor
from arena.live.uploads import Uploads
from arena.live.web.briefing import prepare_briefing
from arena.live.web.pages import Pages
from arena.live.web.work import Queue

_REFUSALS_KEPT = 50


class Served:
    def __init__(self, contest: Contest, uploads: Uploads, supervisor: Supervisor) -> None:
        self.contest, self.uploads, self.supervisor = contest, uploads, supervisor
        self.accounts, self.pages = Accounts(contest), Pages(contest)
        self.briefing = prepare_briefing(contest)
        self.reading, self.writing = Queue(2, 300), Queue(2, 300)
        self.admitting = Queue(2, 400)
        """For who sends an upload or a form, so that a crowd of readers cannot hold those up."""
        self.drawing, self.replaying = Queue(1, 300), Queue(1, 50)
        self.turned_away = deque[tuple[float, str, str]](maxlen=_REFUSALS_KEPT)
        """The time, owner and reason of uploads that a limit refused."""

    def turn_away(self, owner: str, reason: str) -> None:
        """One who keeps trying does not push the others off the list."""
        for earlier in [each for each in self.turned_away if each[1] == owner]:
            self.turned_away.remove(earlier)
        self.turned_away.append((time.time(), owner, reason))
