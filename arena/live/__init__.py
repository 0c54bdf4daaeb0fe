"""The live contest. An upload's way to its rating is: client, web, queue, ladder, final, views.

`serve` answers requests, and its `supervisor` keeps `player` running: the process that does the
try-outs and plays the matches.
"""
