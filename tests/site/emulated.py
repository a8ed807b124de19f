#!/usr/bin/env python3
"""emulated.py COMMAND...: runs it as root in namespaces where arm64 programs run under QEMU.

The host's own binfmt_misc stays as it is. This needs Linux 6.7 or later.
"""
import ctypes
import os
import subprocess
import sys
from pathlib import Path

NEW_USERS, NEW_MOUNTS = 0x10000000, 0x20000
FORMATS = Path("/proc/sys/fs/binfmt_misc")
ARM64 = Path("/usr/lib/binfmt.d/qemu-aarch64.conf")


def enter_namespaces() -> None:
    """Only a process outside may map all users into a new namespace."""
    entered, announce = os.pipe()
    mapper = os.fork()
    if mapper == 0:
        os.read(entered, 1)
        for name in ["uid_map", "gid_map"]:
            Path(f"/proc/{os.getppid()}/{name}").write_text("0 0 65536")
        os._exit(0)
    if ctypes.CDLL(None, use_errno=True).unshare(NEW_USERS | NEW_MOUNTS) != 0:
        sys.exit(f"no user namespace: {os.strerror(ctypes.get_errno())}")
    os.write(announce, b"!")
    os.waitpid(mapper, 0)


enter_namespaces()
subprocess.run(["mount", "--make-rprivate", "/"], check=True)
subprocess.run(["mount", "-t", "binfmt_misc", "none", FORMATS], check=True)
(FORMATS / "register").write_text(ARM64.read_text().strip())
os.execvp(sys.argv[1], sys.argv[1:])
