"""The types that the API hands out. Only type checkers import this, since it loads every job."""

from arena.bots.listing import BotRow
from arena.course.importing.copies import SimilarBots
from arena.course.importing.entries import EntryRow, Imported
from arena.course.marks.report import ReportDetail
from arena.course.owners import UploadRow
from arena.lab.check import Check, Usage
from arena.lab.compare import Comparison
from arena.lab.compare.forecast import Forecast
from arena.lab.debug import Case, Debugged, Pdb
from arena.lab.debug.rerun import Choice, Findings
from arena.lab.doctor import Diagnosis
from arena.lab.export import Exported
from arena.lab.games import GameRow, NewGame
from arena.lab.matches import MatchRow, MatchRows
from arena.lab.new import Starter
from arena.lab.review import Review
from arena.lab.review.habits import Habit, Habits
from arena.lab.submit import Submitted
from arena.lab.tune import Tuning
from arena.lab.versions import Checkout, Diff
from arena.live.final import Final
from arena.live.invites import Invite
from arena.live.sending import Sent
from arena.publish.folder import Written
from arena.tournament.amend import Amendment
from arena.tournament.audit import Verification
from arena.tournament.bill import Bill
from arena.tournament.bot_details import BotDetails
from arena.tournament.estimate import Estimate
from arena.tournament.history import LadderRow, RevealedSeed, TournamentRow
from arena.tournament.rankings import Leaderboard
from arena.tournament.run import Step
from arena.tournament.sanctions import Sanction
from arena_protocol.conformance import Report
