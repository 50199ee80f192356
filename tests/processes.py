import time

import psutil


def ended(process):
    """Whether a process is gone, or soon is: a kill takes a moment, and an orphan may linger."""
    for _ in range(1000):
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.02)
    return False
