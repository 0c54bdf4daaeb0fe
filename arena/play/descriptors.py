"""Descriptors 0 to 2, in a process that was started with some of them closed."""

import os


def fill_standard_descriptors() -> None:
    """Otherwise a pipe or file would take one, and get what this process or a child prints."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
