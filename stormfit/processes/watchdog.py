"""Ends the process whose id it is given once its own input closes, which happens when their parent dies.

It is a process of its own because SWMM holds the GIL throughout a run, so no thread beside the engine could act.
"""

import contextlib
import os
import signal
import sys

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdin.buffer.read()
    with contextlib.suppress(OSError):  # An idle child sees its own input close, and may have ended first.
        os.kill(int(sys.argv[1]), signal.SIGTERM)
