import time

from arena_protocol import run

time.sleep(3)
run(lambda turn: turn.legal[0])
