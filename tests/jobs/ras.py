"""ras.py FOLDER: a stand-in for NCCL's RAS, on loopback.

It writes its port to FOLDER/port, and answers one STATUS with FOLDER/report.
"""
import socket
import sys
from pathlib import Path

folder = Path(sys.argv[1])
with socket.create_server(("127.0.0.1", 0)) as server:
    server.settimeout(300)
    (folder / "port").write_text(str(server.getsockname()[1]))
    with server.accept()[0] as client:
        for line in client.makefile():
            if line == "STATUS\n":
                break
            client.sendall(b"OK\n")
        client.sendall((folder / "report").read_bytes())
