import subprocess
import sys
from pathlib import Path

import pytest

NICER = """
import os
from arena.sandbox.machine import pass_on_niceness
os.setsid()
print(os.nice(3))
pass_on_niceness(os.getpid())
print(open("/proc/self/autogroup").read())
"""


@pytest.mark.skipif(not Path("/proc/self/autogroup").exists(), reason="no autogroups here")
def test_a_new_session_gets_the_niceness_of_its_maker():
    printed = subprocess.check_output([sys.executable, "-c", NICER], text=True).split()
    assert printed[-2:] == ["nice", printed[0]] and printed[0] != "0"
