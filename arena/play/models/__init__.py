"""Bots' calls to language models.

A seat's question goes from its worker (`seat_calls`) to the command's one `desk`, which counts and
stores every call. The desk has a `line` to each model, and only `provider` reads a key.
"""
