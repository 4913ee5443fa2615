"""A relay that makes a server on this machine seem far away."""

import asyncio
import contextlib
import math
import threading

from feedrate_runner.launch.ports import free_port

MIB = 2**20


@contextlib.contextmanager
def delayed(endpoint, seconds, stream_mib_per_second=math.inf):
    """It holds up each request. A far server's window also limits each connection."""
    host, _, port = endpoint.removeprefix("http://").partition(":")

    async def pipe(reader, writer, delay_of):
        with contextlib.suppress(ConnectionError), contextlib.closing(writer):
            while data := await reader.read(MIB):
                await asyncio.sleep(delay_of(data))
                # The emulator serves objects only to those who call it by its own address.
                writer.write(data.replace(*hosts, 1))
                await writer.drain()

    async def relay(reader, writer):
        replies, requests = await asyncio.open_connection(host, port)
        await asyncio.gather(
            pipe(reader, requests, lambda _: seconds),
            pipe(replies, writer, lambda data: len(data) / MIB / stream_mib_per_second),
        )

    loop, own_port = asyncio.new_event_loop(), free_port(host)
    hosts = [f"\r\nHost: {host}:{each}\r\n".encode() for each in (own_port, port)]
    server = loop.run_until_complete(asyncio.start_server(relay, host, own_port))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    yield f"http://{host}:{own_port}"
    loop.call_soon_threadsafe(server.close)
