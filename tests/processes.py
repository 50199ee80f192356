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


def dask_cluster(workers, **options):
    """Worker processes of one thread each, on loopback."""
    from distributed import LocalCluster

    options |= {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    return LocalCluster(n_workers=workers, threads_per_worker=1, **options)
