/*
 * Watches the kernel log for the GPU driver's Xids and other errors of the hardware. It skips
 * those from before slurmd started, which may predate a repair.
 */
#ifndef NVL72_SPANK_SLURMD_KERNEL_LOG_H
#define NVL72_SPANK_SLURMD_KERNEL_LOG_H

void kernel_log_start(const char *path);

#endif
