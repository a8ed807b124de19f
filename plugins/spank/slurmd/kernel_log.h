/* In slurmd: reports the Xids that the kernel logs from now on. Earlier ones may predate a repair.
 */
#ifndef NVL72_SPANK_SLURMD_KERNEL_LOG_H
#define NVL72_SPANK_SLURMD_KERNEL_LOG_H

void kernel_log_start(const char *path);

#endif
