raise RuntimeError("broken from the start")
