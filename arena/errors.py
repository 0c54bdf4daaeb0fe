"""The two ways in which the arena itself says no."""


class Refusal(Exception):
    """A request that cannot be met. The message names the cause, for the user to read."""


class HostError(Exception):
    """The machine or the arena failed, not a bot. The work is tried again, and never rated."""
