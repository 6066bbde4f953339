"""A frozen encoder always gives the same states for the same segment, so they are worked out once and kept."""

import hashlib
import os
import sqlite3
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from data_prep.errors import UserError
from data_prep.storage import cache_folder
from lib.coders.pretrained.encoder import Encoder
from lib.nn.inputs import to_device

DEFAULT_GIGABYTES = 10
BYTES_IN_MEMORY = 256 << 20
PAGE = 4096  # SQLite fills whole pages of this many bytes.


class Store:
    """Bytes by key, within a limit. When it is full, the oldest make room.

    Args:
        file: Where to keep them for other runs. Without it, they are kept in memory.
    """

    def __init__(self, limit: float, file: Path | None = None) -> None:
        self.limit, self.file = limit, file
        if file:
            file.touch(0o600)
        self.database = sqlite3.connect(file or ":memory:", timeout=600, check_same_thread=False)
        self._ask("PRAGMA auto_vacuum = FULL")  # The file shrinks when rows go.
        self._ask(
            "CREATE TABLE IF NOT EXISTS kept (age INTEGER PRIMARY KEY AUTOINCREMENT, key UNIQUE, content)"
        )
        # Training reads its notes over and over. If they pushed each other out, none would ever be found again.
        self.last_to_drop = self._ask("SELECT coalesce(max(age), 0) FROM kept") if file else 1 << 62

    @classmethod
    def shared(cls) -> "Store":
        given = os.environ.get("ICDBOOK_STATES_GB") or str(DEFAULT_GIGABYTES)
        if not given.replace(".", "", 1).isdecimal():
            raise UserError(f"ICDBOOK_STATES_GB must be a number of gigabytes, not '{given}'.")
        return cls(float(given) * 1e9, cache_folder("states") / "states.sqlite")

    def _ask(self, query: str, *values: object) -> Any:
        """The first value of the answer, if it has one."""
        try:
            row = self.database.execute(query, values).fetchone()
        except sqlite3.DatabaseError as error:
            raise UserError(
                f"The cache {self.file} can't be used: {error}. It is safe to remove it."
            ) from error
        return row[0] if row else None

    def size(self) -> int:
        pages = self._ask("PRAGMA page_count") - self._ask("PRAGMA freelist_count")
        return pages * self._ask("PRAGMA page_size")

    def get(self, key: bytes) -> bytes | None:
        return self._ask("SELECT content FROM kept WHERE key = ?", key)

    def put(self, contents: dict[bytes, bytes]) -> None:
        needed = sum(len(content) + PAGE for content in contents.values())
        with self.database:
            self._ask("BEGIN IMMEDIATE")  # No other process may write between measuring and adding.
            while self.size() + needed > self.limit:
                oldest = self._ask("SELECT min(age) FROM kept")
                if oldest is None or oldest > self.last_to_drop:
                    return
                self._ask("DELETE FROM kept WHERE age = ?", oldest)
            for key, content in contents.items():
                self._ask("INSERT OR IGNORE INTO kept (key, content) VALUES (?, ?)", key, content)


class Frozen:
    """An encoder that is never trained. Its states are rounded to float16, which halves the room that they take."""

    def __init__(self, encoder: Encoder, revision: str, store: Store) -> None:
        self.encoder, self.revision, self.store = encoder.eval(), revision.encode(), store

    @torch.no_grad()
    def __call__(self, pieces: Tensor, lengths: np.ndarray) -> Tensor:
        segments = [row[:length] for row, length in zip(pieces.cpu().numpy(), lengths, strict=True)]
        keys = [hashlib.sha256(self.revision + segment.tobytes()).digest() for segment in segments]
        states = np.zeros((*pieces.shape, self.encoder.width), np.float16)
        missing = []
        for row in np.argsort(
            lengths, kind="stable"
        ).tolist():  # So that segments of like length are neighbours.
            if content := self.store.get(keys[row]):
                states[row, : lengths[row]] = np.frombuffer(content, np.float16).reshape(lengths[row], -1)
            else:
                missing.append(row)
        if missing:
            # In float32 whatever this run's precision is, because other runs will read them.
            with torch.autocast(pieces.device.type, enabled=False):
                states[missing] = self.encoder(pieces[missing], lengths[missing]).half().cpu().numpy()
            self.store.put({keys[row]: states[row, : lengths[row]].tobytes() for row in missing})
        return to_device(states, pieces.device).float()
