"""Where blocks are played: this machine's workers, or a Dask cluster."""
