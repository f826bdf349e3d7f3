"""Holds a pod's packets in the kernel's NFQUEUE, and lets each go when its shapers say so.

It speaks netlink itself (linux/netfilter/nfnetlink_queue.h): the libraries for this need a C compiler.
"""

import asyncio
import ctypes
import os
import socket
import struct
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from ipaddress import IPv4Address
from pathlib import Path

from sredrill.devcluster.node_agent.shaping import Shaper

_CLONE_NEWNET, _NETLINK_NETFILTER = 0x40000000, 12
_PACKET, _VERDICT, _CONFIGURE = 0x300, 0x301, 0x302  # message types
_REQUEST, _ACKNOWLEDGE = 1, 4  # message flags
_PACKET_HEADER, _VERDICT_HEADER, _PAYLOAD = 1, 2, 10  # a packet's attributes
_COMMAND, _PARAMETERS = 1, 2  # a configuration's attributes
_BIND, _COPY_PACKET, _IP_HEADER_BYTES = 1, 2, 20
_HEADERS_BYTES = 20  # netlink's and netfilter's


def _message(kind: int, flags: int, attributes: dict[int, bytes]) -> bytes:
    body = bytes(4)  # any family, version 0, queue 0
    for name, value in attributes.items():
        body += struct.pack("=HH", 4 + len(value), name) + value + bytes(-len(value) % 4)
    return struct.pack("=IHHII", 16 + len(body), kind, flags, 0, 0) + body


def _attributes(message: bytes) -> Iterator[tuple[int, bytes]]:
    offset = _HEADERS_BYTES
    while offset < len(message):
        length, name = struct.unpack_from("=HH", message, offset)
        yield name, message[offset + 4 : offset + length]
        offset += length + -length % 4


def _socket_in(namespace: Path) -> socket.socket:
    """Moves the calling thread there for good."""
    with namespace.open("rb") as file:
        if ctypes.CDLL(None, use_errno=True).setns(file.fileno(), _CLONE_NEWNET):
            raise OSError(ctypes.get_errno(), f"cannot enter {namespace}")
    return socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, _NETLINK_NETFILTER)


class PacketQueue:
    def __init__(self, namespace: Path, shapers: list[Shaper]) -> None:
        self._shapers = shapers
        self._loop = asyncio.get_running_loop()
        with ThreadPoolExecutor(1) as throwaway:
            self._socket = throwaway.submit(_socket_in, namespace).result()
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
        configuration = {
            _COMMAND: struct.pack("!BxH", _BIND, socket.AF_INET),
            _PARAMETERS: struct.pack("!IB", _IP_HEADER_BYTES, _COPY_PACKET),
        }
        self._socket.send(_message(_CONFIGURE, _REQUEST | _ACKNOWLEDGE, configuration))
        # After a restart the rule is there already, so packets can come ahead of the answer.
        while (answer := self._socket.recv(4096))[4:6] == struct.pack("=H", _PACKET):
            self._schedule(answer)
        if code := -struct.unpack_from("=i", answer, 16)[0]:
            self._socket.close()
            raise OSError(code, f"cannot bind NFQUEUE: {os.strerror(code)}")
        self._socket.setblocking(False)
        self._loop.add_reader(self._socket, self._read)

    def close(self) -> None:
        """Packets that are still held are lost, as when a qdisc is removed."""
        self._loop.remove_reader(self._socket)
        self._socket.close()

    def _read(self) -> None:
        with suppress(OSError):  # nothing more to read, or the kernel dropped what did not fit
            for _ in range(64):
                if (message := self._socket.recv(4096))[4:6] == struct.pack("=H", _PACKET):
                    self._schedule(message)

    def _schedule(self, message: bytes) -> None:
        attributes = dict(_attributes(message))
        packet, header = attributes[_PACKET_HEADER][:4], attributes[_PAYLOAD]
        at = self._loop.time()
        for shaper in self._shapers:
            release = shaper.release(IPv4Address(header[16:20]), int.from_bytes(header[2:4]), at)
            if release is None:
                return self._decide(packet, False)
            at = release
        self._loop.call_at(at, self._decide, packet, True)
        return None

    def _decide(self, packet: bytes, accept: bool) -> None:
        with suppress(OSError):  # closed meanwhile
            self._socket.send(
                _message(_VERDICT, _REQUEST, {_VERDICT_HEADER: struct.pack("!I", accept) + packet})
            )
