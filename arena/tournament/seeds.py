"""All of a tournament's chance comes from its seed. Audits depend on these never changing."""

from hashlib import sha256

from arena.model.history import Tournament
from arena_protocol.chance import derive, seed_key
from arena_protocol.match import match_id


def seed_hash(seed: str) -> str:
    return sha256(seed.encode()).hexdigest()


def schedule_key(seed: str) -> bytes:
    return derive(seed_key(seed), "schedule")


def match_key(seed: str, block: int, rotation: int) -> bytes:
    return derive(seed_key(seed), "match", block, rotation)


def tournament_match_id(tournament: Tournament, key: bytes) -> str:
    """One seed may be used on two ladders, so the id depends on the ladder too."""
    return match_id(derive(key, "ladder", tournament.ladder.id))
