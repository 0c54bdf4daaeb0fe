"""From files as people send them to snapshots: no database, no processes, no printing."""
