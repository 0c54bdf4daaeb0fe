"""Blocks played on a Dask cluster.

On the coordinator, `runner` hands blocks to `member`s over a `link`. In each Dask worker, `relay`
passes them to a `station`, a process that holds the snapshots and plays as a local run does.
"""
