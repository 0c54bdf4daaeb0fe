"""From a download to enrolled bots: download, people, naming, deadline, entries, copies."""
