"""Challenges: an entrant's private, unrated `compare`, against rivals of their choice."""
