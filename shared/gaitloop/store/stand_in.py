"""Redis's protocol from pure Python, for `gaitloop run` on a machine without redis-server."""

import socket
import sys

from fakeredis import TcpFakeServer


class StandIn(TcpFakeServer):
    def get_request(self) -> tuple[socket.socket, tuple[str, int]]:
        connection, peer = super().get_request()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        return connection, peer


if __name__ == "__main__":
    StandIn(("127.0.0.1", int(sys.argv[1]))).serve_forever()
