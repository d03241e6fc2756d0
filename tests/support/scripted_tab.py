"""A client that speaks the page's websocket protocol without a browser, so that only the server uses CPU."""

import asyncio
import base64
import gzip
import json
import re
import socket
import struct
import time
import uuid
from collections.abc import Callable
from typing import Any

from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect

TIMEOUT_SECONDS = 300
CHUNK_BYTES = 2_000_000


def _encode_map(values: dict[str, Any]) -> dict[str, Any]:
    return {"type": "map", "entries": list(values.items())}


class ScriptedTab:
    def __init__(self, url: str, cookie: str = "") -> None:
        self._url, self._headers = url, {"Cookie": cookie}
        self._component_ids: dict[str, str] = {}  # by the id of the component's data model
        self._markup: dict[str, str] = {}
        self._activities: list[str] = []
        self._is_acknowledged = False
        self._message_event = asyncio.Event()
        self.errors: list[str] = []

    async def load_page(self) -> None:
        """Load the page, and wait for its first result."""
        page = await AsyncHTTPClient().fetch(self._url, headers=self._headers, request_timeout=TIMEOUT_SECONDS)
        token = re.findall(r'"token": ?"([^"]+)"', page.body.decode())[0]
        request = HTTPRequest(f"ws{self._url.removeprefix('http')}ws", headers=self._headers)
        self._socket = await websocket_connect(request, subprotocols=["bokeh", token], max_message_size=10**9)
        self._socket.protocol.set_nodelay(True)  # as browsers do
        self._receive_task = asyncio.create_task(self._receive_messages())
        await self._wait_until(lambda: self._is_acknowledged)
        self._send_message("PULL-DOC-REQ", {})
        await self._wait_until(lambda: bool(self._component_ids))
        self._send_event("document_ready", {})
        await self._wait_for_final_fit()

    async def close(self) -> None:
        self._receive_task.cancel()
        self._socket.close()

    def reset_connection(self) -> None:
        """Reset the connection without a close frame, as happens when a browser is killed."""
        self._receive_task.cancel()
        stream = self._socket.protocol.stream
        stream.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        stream.close()

    async def change_prior(self, mean: float, sd: float) -> float:
        """Type new numbers into the prior of `mu`. Return the seconds until the final result has arrived."""
        start = time.perf_counter()
        self._send_action("Prior of mu", "set_arguments", "mu", [str(mean), str(sd)])
        await self._wait_for_final_fit()
        return time.perf_counter() - start

    async def save_copy(self, name: str) -> None:
        """Save a copy, and wait for the page's confirmation."""
        await self._wait_until(lambda: self.has_text("Saved work"))
        self._send_action("Saved work", "save", "copy", [name])
        await self._wait_until(lambda: self.has_text(f'title="{name}"') and self.has_text("✓ Saved."))

    async def upload_file(self, name: str, content: bytes) -> None:
        for offset in range(0, len(content), CHUNK_BYTES):
            compressed = gzip.compress(content[offset : offset + CHUNK_BYTES], compresslevel=1)
            chunk = {"type": "bytes", "data": base64.b64encode(compressed).decode()}
            data = {"name": name, "size": len(content), "offset": offset, "chunk": chunk}
            self._send_event("data_event", {"model": {"id": self._upload_id}, "data": _encode_map(data)})
        await self._wait_for_final_fit()

    def has_text(self, text: str) -> bool:
        return any(text in markup for markup in self._markup.values())

    def _send_action(self, markup_text: str, action: str, key: str, values: list[str]) -> None:
        component = next(self._component_ids[data] for data, markup in self._markup.items() if markup_text in markup)
        message = {"action": action, "key": key, "value": "", "values": values, "live": False}
        self._send_event("data_event", {"model": {"id": component}, "data": _encode_map(message)})

    async def _wait_for_final_fit(self) -> None:
        self._activities.clear()
        await self._wait_until(lambda: "fitting" in self._activities and self._activities[-1] == "idle")
        self.errors += [markup for markup in self._markup.values() if "notice error" in markup]
        if not self.has_text('data-final="true"'):
            self.errors.append("The page showed no final result.")

    async def _wait_until(self, predicate: Callable[[], bool]) -> None:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            while not predicate():
                assert not self.errors, self.errors
                await self._message_event.wait()
                self._message_event.clear()

    def _send_event(self, name: str, values: dict[str, Any]) -> None:
        event = {"type": "event", "name": name, "values": _encode_map(values)}
        self._send_message(
            "PATCH-DOC", {"events": [{"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": event}]}
        )

    def _send_message(self, message_type: str, content: dict[str, Any]) -> None:
        for part in ({"msgid": uuid.uuid4().hex, "msgtype": message_type}, {}, content):
            self._socket.write_message(json.dumps(part))

    async def _receive_messages(self) -> None:
        while (frame := await self._socket.read_message()) is not None:
            if isinstance(frame, str):
                self._handle_message_part(json.loads(frame, object_hook=self._record_component))
                self._message_event.set()
        self.errors.append("The server closed the connection.")
        self._message_event.set()

    def _record_component(self, value: dict[str, Any]) -> dict[str, Any]:
        attributes = value.get("attributes", {})
        if "class_name" in attributes and "data" in attributes:
            self._component_ids[attributes["data"]["id"]] = value["id"]
            if attributes["class_name"] == "Upload":
                self._upload_id = value["id"]
        return value

    def _handle_message_part(self, part: dict[str, Any]) -> None:
        self._is_acknowledged |= part.get("msgtype") == "ACK"
        if part.get("msgtype") == "ERROR":
            self.errors.append("The server answered with an error.")
        for event in part.get("events", ()):
            if event.get("attr") == "markup":
                self._markup[event["model"]["id"]] = event["new"]
                self._activities += re.findall(r'data-activity="(\w+)"', event["new"])
