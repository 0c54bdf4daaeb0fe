"""A class: from its download to enrolled bots, and from results to marks."""
