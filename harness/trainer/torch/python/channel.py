"""Messages to and from the program; see python_processes.h."""

import json
import socket
import struct
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

Message = dict[str, Any]


class Channel:
    def __init__(self, path: str) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.connect(path)

    def _read(self, size: int) -> bytearray:
        data = bytearray(size)
        rest = memoryview(data)
        while rest:
            count = self._socket.recv_into(rest)
            if count == 0:
                raise EOFError
            rest = rest[count:]
        return data

    def receive(self) -> tuple[Message, dict[str, Tensor]]:
        """Raises EOFError once the program has gone. Empty arrays are left out."""
        message = json.loads(self._read(struct.unpack("<Q", self._read(8))[0]))
        arrays = {
            name: torch.frombuffer(self._read(size), dtype=torch.float32 if real else torch.int32)
            for name, real, size in message["arrays"]
            if size > 0
        }
        return message, arrays

    def send(self, message: Message, arrays: Sequence[Tensor] = ()) -> None:
        text = json.dumps({**message, "arrays": [4 * array.numel() for array in arrays]}).encode()
        self._socket.sendall(struct.pack("<Q", len(text)) + text)
        for array in arrays:
            if array.numel() > 0:
                data = bytearray(4 * array.numel())
                dtype = torch.float32 if array.is_floating_point() else torch.int32
                torch.frombuffer(data, dtype=dtype).copy_(array.flatten())
                self._socket.sendall(data)
