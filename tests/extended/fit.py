"""fit.py FOLDER: as ddp.py, with Lightning and its own handling of SIGUSR1."""
import glob
import os
import subprocess
import sys
import time

import lightning
import torch

STEPS, STEP_S, SAVE_EVERY = 40, 0.7, 4
stem = f"{sys.argv[1]}/{os.environ['SLURM_JOB_ID']}"


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(8, 1)

    def training_step(self, _):
        time.sleep(STEP_S)
        seed = 100 * self.global_step + self.global_rank
        batch = torch.randn(16, 8, generator=torch.Generator().manual_seed(seed))
        return (self.layer(batch) - batch.sum(1, keepdim=True)).square().mean()

    def on_train_batch_end(self, *_):
        path = f"{stem}.root/{self.global_step}.ckpt"
        if self.global_rank == 0:
            with open(f"{stem}.steps", "a") as steps:
                print(os.environ.get("SLURM_RESTART_COUNT", 0), self.global_step - 1, file=steps)
        if self.global_step % SAVE_EVERY == 0:
            self.trainer.save_checkpoint(path)
            if self.global_rank == 0:
                subprocess.run(["srack", "checkpoint", "--done", path])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.01, momentum=0.9)


torch.manual_seed(0)
model = Model()
trainer = lightning.Trainer(
    accelerator="cpu", strategy="ddp", devices=1, num_nodes=2, max_steps=STEPS, logger=False,
    default_root_dir=f"{stem}.root", enable_checkpointing=False, enable_progress_bar=False,
    use_distributed_sampler=False)
saved = glob.glob(f"{stem}.root/hpc_ckpt_*.ckpt") + [os.environ.get("NVL72_LAST_CHECKPOINT")]
trainer.fit(model, torch.utils.data.DataLoader(range(10 * STEPS)),
            ckpt_path=max(filter(None, saved), key=os.path.getmtime, default=None))
if trainer.global_rank == 0:
    with open(f"{stem}.weights", "w") as result:
        print([p.tolist() for p in model.parameters()], file=result)
