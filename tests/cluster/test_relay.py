import random
import socket
from concurrent.futures import ThreadPoolExecutor

from sredrill.devcluster.embedded.relay import relay


def read_all(connection):
    with connection.makefile("rb") as stream:
        return stream.read()


def test_a_reply_still_arrives_after_the_client_has_finished_sending():
    request = random.Random(0).randbytes(1 << 20)
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_server(("127.0.0.1", 0)) as edge:

        def reverse():
            with server.accept()[0] as connection:
                connection.sendall(read_all(connection)[::-1])

        relay(edge, lambda: socket.create_connection(server.getsockname()))
        with socket.create_connection(edge.getsockname(), timeout=30) as client, ThreadPoolExecutor() as pool:
            pool.submit(reverse)
            client.sendall(request)
            client.shutdown(socket.SHUT_WR)
            assert read_all(client) == request[::-1]


def test_clients_are_hung_up_on_while_nothing_is_behind_the_relay():
    def refuse():
        raise ConnectionRefusedError

    with socket.create_server(("127.0.0.1", 0)) as edge:
        relay(edge, refuse)
        for _ in range(2):
            with socket.create_connection(edge.getsockname(), timeout=30) as client:
                assert client.recv(1) == b""
