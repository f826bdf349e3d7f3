"""Carries TCP connections across the edge of the node's closed network."""

import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress


def relay(listener: socket.socket, connect: Callable[[], socket.socket]) -> None:
    """From now on, joins each connection to `listener` with one from `connect`, called in a new thread."""
    threading.Thread(target=_accept, args=(listener, connect), daemon=True).start()


def _accept(listener: socket.socket, connect: Callable[[], socket.socket]) -> None:
    while listener.fileno() >= 0:
        try:
            client, _ = listener.accept()
        except OSError:  # out of descriptors, for now
            time.sleep(0.1)
            continue
        threading.Thread(target=_join, args=(client, connect), daemon=True).start()


def _join(client: socket.socket, connect: Callable[[], socket.socket]) -> None:
    with client, suppress(OSError), connect() as server:
        for end in (client, server):
            end.settimeout(None)  # a watch may be silent for hours
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        requests = threading.Thread(target=_copy, args=(client, server), daemon=True)
        requests.start()
        _copy(server, client)
        requests.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    try:
        while data := source.recv(1 << 16):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)  # the other direction may have more to say
    except OSError:
        for end in (source, target):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
