"""Blocks played on a Dask cluster.

On the coordinator, `runner` hands each block to an `agent_client`, over a `dask_connection`. In
each Dask worker, `relay` passes it to an `agent`, a process that holds the snapshots and plays as a
local run does.
"""
