import time

from arena_protocol import run

time.sleep(0.25)
run(lambda turn: turn.legal[0])
