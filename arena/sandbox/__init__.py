"""Starts, confines and measures processes. It knows no game and no protocol."""
