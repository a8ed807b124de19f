"""ring.py FOLDER: an MPI program that sums over its ranks, again and again.

Each rank adds a line to FOLDER/JOB.RUN.NODE twice a second, even while it waits for the others:
"sum N" for each sum, "waiting", or "signalled" after SIGUSR1.
"""
import array
import os
import signal
import sys
import time

from mpi4py import MPI

parts = [os.environ.get(name, "0")
         for name in ["SLURM_JOB_ID", "SLURM_RESTART_COUNT", "SLURMD_NODENAME"]]
log = open(f"{sys.argv[1]}/{'.'.join(parts)}", "ab", buffering=0)
signal.signal(signal.SIGUSR1, lambda *_: log.write(b"signalled\n"))
one, total = array.array("i", [1]), array.array("i", [0])

for _ in range(7200):
    request = MPI.COMM_WORLD.Iallreduce(one, total)
    while not request.Test():
        log.write(b"waiting\n")
        time.sleep(0.5)
    log.write(b"sum %d\n" % total[0])
    time.sleep(0.5)
