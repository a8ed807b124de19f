"""meter.py FOLDER: a stand-in Redfish service on loopback, which ends after half an hour.

It serves the files of FOLDER over TLS, with FOLDER/key.pem and cert.pem, to user "reader" with
password "s3:cret". It writes its port to FOLDER/port, and answers nothing while FOLDER/hang exists.
"""
import base64
import http.server
import pathlib
import signal
import ssl
import sys
import time

folder = pathlib.Path(sys.argv[1])


class Meter(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        while (folder / "hang").exists():
            time.sleep(0.1)
        if self.headers["Authorization"] != "Basic " + base64.b64encode(b"reader:s3:cret").decode():
            self.send_error(401)
            return
        body = (folder / pathlib.PurePath(self.path).name).read_bytes()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


signal.alarm(1800)
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain(folder / "cert.pem", folder / "key.pem")
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Meter)
server.socket = tls.wrap_socket(server.socket, server_side=True)
(folder / "port").write_text(str(server.server_address[1]))
server.serve_forever()
