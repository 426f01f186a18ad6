"""Redis's protocol from pure Python, for `gaitloop run` on a machine without redis-server."""

import io
import sys

from fakeredis import TcpFakeServer
from fakeredis._clients._tcp_server import TCPFakeRequestHandler


class _Chunks(io.FileIO):
    """The handler reads line by line and copies all that it holds each time: quadratic in a job."""

    def readline(self, size: int | None = -1, /) -> bytes:
        return self.read(1 << 22) or b""


class _Handler(TCPFakeRequestHandler):
    disable_nagle_algorithm = True  # Or each pipeline waits 40 ms.

    def setup(self) -> None:
        super().setup()
        self.rfile.close()
        self.rfile = _Chunks(self.connection.fileno(), closefd=False)  # type: ignore[assignment]
        # The socket is non-blocking, so without this a reply that outgrows its buffer is cut short.
        self.connection.settimeout(10)


if __name__ == "__main__":
    server = TcpFakeServer(("127.0.0.1", int(sys.argv[1])))
    server.RequestHandlerClass = _Handler
    server.serve_forever()
