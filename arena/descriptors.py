"""Descriptors 0 to 2, in a process that was started with some of them closed."""

import os


def fill_standard_descriptors() -> None:
    """Otherwise a pipe or file could take 0, 1 or 2, and get what a child or its parent prints."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
