"""A network between the browser and our own server, which a test can stall, cut and mend."""

import socket
import threading
from contextlib import contextmanager, suppress

from tests.serving import HOST


class Relay:
    def __init__(self, listener, server):
        self.url, self.server, self.state, self.open = f"http://{HOST}:{listener.getsockname()[1]}", server, "up", []
        threading.Thread(target=self._accept, args=(listener,), daemon=True).start()

    def stall(self):
        self.state = "stalled"

    def cut(self):
        self.state = "down"
        while self.open:
            with suppress(OSError), self.open.pop() as end:
                end.shutdown(socket.SHUT_RDWR)

    def mend(self, server=None):
        self.server, self.state = server or self.server, "up"

    def _accept(self, listener):
        with suppress(OSError):
            while near := listener.accept()[0]:
                if self.state == "down":
                    near.close()
                    continue
                far = socket.create_connection((HOST, int(self.server.url.rpartition(":")[2])))
                self.open += [near, far]
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, target):
        with suppress(OSError):
            while data := source.recv(2**16):
                if self.state == "up":
                    target.sendall(data)
            target.shutdown(socket.SHUT_WR)


@contextmanager
def relayed(server):
    with socket.create_server((HOST, 0)) as listener:
        relay = Relay(listener, server)
        try:
            yield relay
        finally:
            relay.cut()
