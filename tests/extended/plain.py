"""plain.py FOLDER: data-parallel training under torchrun, which knows nothing of the suite.

It saves every fifth step to FOLDER/JOB.STEP.pt, and resumes from the newest. Rank 0 prints each
step, adds "RUN STEP" to FOLDER/JOB.steps, and ends with FOLDER/JOB.weights. Each rank writes its
process id to FOLDER/JOB.RANK.rank, and locks that file while it makes a batch.
"""
import datetime
import fcntl
import glob
import os
import sys
import time

import torch
import torch.distributed as dist

STEPS, STEP_S = int(os.environ.get("STEPS", 40)), 1
stem = f"{sys.argv[1]}/{os.environ['SLURM_JOB_ID']}"

# That is the default with NCCL. Gloo's is three times as long.
dist.init_process_group("gloo", timeout=datetime.timedelta(seconds=600))
rank = dist.get_rank()
own = open(f"{stem}.{rank}.rank", "w")
print(os.getpid(), file=own, flush=True)
torch.manual_seed(0)
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(8, 1))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
first = 0
saves = sorted(glob.glob(f"{stem}.*.pt"))
if saves:
    first, weights, momentum = torch.load(saves[-1])
    model.load_state_dict(weights)
    optimizer.load_state_dict(momentum)

for step in range(first, STEPS):
    fcntl.flock(own, fcntl.LOCK_EX)
    batch = torch.randn(16, 8, generator=torch.Generator().manual_seed(100 * step + rank))
    fcntl.flock(own, fcntl.LOCK_UN)
    time.sleep(STEP_S)
    optimizer.zero_grad()
    (model(batch) - batch.sum(1, keepdim=True)).square().mean().backward()
    optimizer.step()
    if rank != 0:
        continue
    print("step", step, flush=True)
    with open(f"{stem}.steps", "a") as steps:
        print(os.environ.get("SLURM_RESTART_COUNT", 0), step, file=steps)
    if step % 5 == 4:
        torch.save((step + 1, model.state_dict(), optimizer.state_dict()), f"{stem}.new")
        os.rename(f"{stem}.new", f"{stem}.{step:05}.pt")

if rank == 0:
    with open(f"{stem}.weights", "w") as result:
        print([p.tolist() for p in model.parameters()], file=result)
dist.destroy_process_group()
