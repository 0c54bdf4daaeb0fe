from arena.bots.read import read_entry as read_entry
from arena.bots.tree import unreadable as unreadable
