"""Blocks played on a Dask cluster.

On the coordinator, `runner` chooses a worker for each block, and sends it through `connection`. In
each Dask worker, `relay` passes it to an `agent`, a process that holds the snapshots and plays as a
local run does.
"""
