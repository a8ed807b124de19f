"""saver.py FOLDER MODE: a stand-in training process, with a data loader, that saves when signalled.

It adds lines "RUN RANK WHAT..." to FOLDER/JOB.log. MODE is what its signal handler does, until the
job has been restarted; from then on it is "save":

    save     confirms with srack       file     confirms through the file
    hang     never ends                half     writes part of a checkpoint and of the file
    full     fails, and exits 1        exit     saves and exits 0
    requeue  saves and requeues        deaf     there is no handler
"""
import os
import signal
import subprocess
import sys
import time

folder, mode = sys.argv[1:3]
job, rank = os.environ["SLURM_JOB_ID"], os.environ["SLURM_PROCID"]
run = os.environ.get("SLURM_RESTART_COUNT", "0")
mode = mode if run == "0" else "save"
saves = 0


def note(text):
    with open(f"{folder}/{job}.log", "a") as log:
        print(run, rank, text, file=log)


def save(number, frame):
    global saves
    saves += 1
    note(f"signalled {signal.Signals(number).name}")
    path = f"{folder}/{job}.{run}.{saves}.ckpt"
    if mode == "hang":
        time.sleep(3000)
    if mode == "full":
        with open("/dev/full", "w") as disk:
            disk.write("weights")
    if mode == "exit":
        sys.exit(0)
    if rank != "0":
        return
    if mode == "requeue":
        subprocess.run(["scontrol", "requeue", job])
    elif mode in ("file", "half"):
        with open(os.environ["NVL72_CHECKPOINT_FILE"], "w") as confirmation:
            confirmation.write(path + "\n" if mode == "file" else path[:-3])
    else:
        subprocess.run(["srack", "checkpoint", "--done", path], check=True)


if mode != "deaf":
    signal.signal(signal.SIGUSR1, save)
    signal.signal(signal.SIGUSR2, save)
    signal.signal(signal.SIGTERM, save if mode == "exit" else signal.SIG_IGN)
loader = os.fork()
if loader == 0:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGUSR1, lambda *_: note("loader-signalled"))
    os.closerange(0, 3)
    time.sleep(3000)
    os._exit(0)
note(f"started {os.getpid()} from={os.environ.get('NVL72_LAST_CHECKPOINT', '')}")
time.sleep(3000)
