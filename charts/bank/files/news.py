"""Hands `outside.world` to the customers' pod, which would lose its account if a change restarted it."""

import os
import signal
import sys
import time
import urllib.request

if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # PID 1 has no default handler
    while True:
        try:
            urllib.request.urlopen(
                f"{os.environ['KEEPER_URL']}/world", os.environ["WORLD"].encode(), 5
            ).close()
            signal.pause()
        except OSError:
            time.sleep(0.5)
