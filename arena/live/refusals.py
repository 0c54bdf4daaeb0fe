"""What a caller of the live contest may be told. Other errors can name anyone, so none is shown."""

from arena.errors import ArenaError


class Refusal(ArenaError):
    """The request cannot be used as it is."""


class NotSignedIn(Refusal):
    pass


class NotAllowed(Refusal):
    pass


class Unknown(Refusal):
    """Also for what exists and is someone else's, so that the two cannot be told apart."""


class TooLarge(Refusal):
    pass


class TooMany(Refusal):
    def __init__(self, message: str, seconds: float = 10) -> None:
        super().__init__(message)
        self.seconds = seconds
        """After which it is worth asking again."""
