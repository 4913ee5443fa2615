"""A way to a server on loopback that can be shut, so that connections are refused."""

import contextlib
import socket
import threading
from urllib.parse import urlsplit

from feedrate_runner.launch.ports import free_port
from tests.support.relay import hang_up, pipe


class Gate(contextlib.AbstractContextManager):
    def __init__(self, endpoint):
        self._target, self._port, self._sockets = urlsplit(endpoint), free_port(), []
        self.endpoint = f"http://127.0.0.1:{self._port}"
        self.open()

    def __exit__(self, *_):
        self.shut()

    def open(self):
        self._sockets.append(listener := socket.create_server(("127.0.0.1", self._port)))
        threading.Thread(target=self._accept, args=[listener], daemon=True).start()

    def shut(self):
        while self._sockets:
            hang_up(each := self._sockets.pop(0))
            each.close()

    def _accept(self, listener):
        with contextlib.suppress(OSError):
            while True:
                client, _ = listener.accept()
                server = socket.create_connection((self._target.hostname, self._target.port))
                self._sockets += [client, server]
                for ends in ((client, server), (server, client)):
                    threading.Thread(target=pipe, args=ends, daemon=True).start()
