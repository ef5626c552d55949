#!/usr/bin/env python3
"""Writes fixtures/, the same records and ids as pyarrow, zstandard and NumPy save them."""

import csv
import decimal
import json
import math
import random
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import zstandard

FOLDER = Path(__file__).parent / "fixtures"
WORDS = ["red", "café,", '"mat"', "back\\slash", "line\nbreak", "tab\tstop", "Привет", "😀"]


def write_records() -> None:
    draw = random.Random(0)
    rows: list[dict[str, Any]] = [
        {"text": " ".join(draw.choices(WORDS, k=5)), "label": row % 3} for row in range(40)
    ]
    lines = "".join(json.dumps(row) + "\n" for row in rows).encode()
    (FOLDER / "records.jsonl").write_bytes(lines)
    frames = zstandard.compress(lines[:999]) + zstandard.compress(lines[999:])
    (FOLDER / "records.jsonl.zst").write_bytes(frames)
    with (FOLDER / "records.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, ["text", "label"])
        writer.writeheader()
        writer.writerows(rows)

    table = pa.Table.from_pylist(rows)
    pq.write_table(table, FOLDER / "snappy.parquet")
    pq.write_table(table, FOLDER / "old.parquet", version="1.0", compression="gzip")
    pq.write_table(
        table,
        FOLDER / "groups.parquet",
        row_group_size=16,
        compression="zstd",
        data_page_version="2.0",
        use_dictionary=False,
        write_page_checksum=True,
    )
    types = {
        "image": pa.array([b"\xff\x00"] * len(rows)),
        "Text": table["text"].cast(pa.large_string()),
        "label": table["label"].cast(pa.string()).dictionary_encode(),
    }
    pq.write_table(pa.table(types), FOLDER / "types.parquet")
    views = {"text": table["text"].cast(pa.string_view()), "label": table["label"].cast("float32")}
    pq.write_table(pa.table(views), FOLDER / "views.parquet")
    nested = [{"doc": {"parts": [{"text": row["text"]}]}, "meta": row} for row in rows]
    pq.write_table(pa.Table.from_pylist(nested), FOLDER / "nested.parquet")


def write_odd_values() -> None:
    """The texts of records.jsonl as doc.text, beside the oddest values of Python and Arrow."""
    rows = [json.loads(line) for line in (FOLDER / "records.jsonl").read_text().splitlines()]
    deep: list[Any] = []
    for _ in range(80):
        deep = [deep]
    odd = [math.nan, math.inf, -math.inf, 10**400, "\ud83d", "\\ud83d\udc00", "\0\n\u0301", deep]
    lines = [
        json.dumps({"doc": {"odd": odd[i % 8], "text": row["text"]}, "label": 2**70 + row["label"]})
        for i, row in enumerate(rows)
    ]
    (FOLDER / "odd.jsonl").write_text("\n".join([*lines, "null"]))

    def column(value: object, kind: pa.DataType | None = None) -> pa.Array:
        return pa.array([value, None] * (len(rows) // 2), kind)

    members = {
        "text": pa.array([row["text"] for row in rows]),
        "image": column(b"\xff\xd8\0"),
        "view": column(b"\xff", pa.binary_view()),
        "uuid": column(b"\xfe" * 16, pa.uuid()),
        "by_bytes": column([(b"\xff", b"\xfe")], pa.map_(pa.binary(), pa.binary())),
        "half": column(np.float16("inf"), pa.float16()),
        "reals": column([math.nan, -math.inf, 1e300]),
        "decimal": column(decimal.Decimal("1e60"), pa.decimal256(70, 2)),
        "far": column(2**62, pa.timestamp("ms", "Asia/Tokyo")),
        "date": column(2**31 - 1, pa.date32()),
        "time": column(1, pa.time64("ns")),
        "duration": column(-5, pa.duration("s")),
        "nothing": column(None),
    }
    doc = pa.StructArray.from_arrays(list(members.values()), list(members))
    labels = pa.array([2**64 - 1 - row["label"] for row in rows], pa.uint64())
    pq.write_table(pa.table({"doc": doc, "label": labels}), FOLDER / "odd.parquet")


def write_ids() -> None:
    ids = np.random.default_rng(0).integers(0, 300, 400)
    ids.astype("<u2").tofile(FOLDER / "ids.bin")
    ids.astype("<u4").tofile(FOLDER / "ids32.bin")
    np.save(FOLDER / "ids.npy", ids)
    np.save(FOLDER / "rows.npy", ids.astype(">i2").reshape(20, 20))
    for name, magic, version, kind in (("gpt2", 20240520, 1, "<u2"), ("llama", 20240801, 7, "<u4")):
        header = np.zeros(256, "<i4")
        header[:3] = magic, version, len(ids)
        (FOLDER / f"{name}.bin").write_bytes(header.tobytes() + ids.astype(kind).tobytes())
    pq.write_table(pa.table({"input_ids": ids.reshape(20, 20).tolist()}), FOLDER / "ids.parquet")
    padded = np.pad(ids.reshape(20, 20), ((0, 0), (3, 5)), constant_values=-100)
    np.save(FOLDER / "padded.npy", padded.astype("<i2"))
    masked = {"input_ids": np.abs(padded).tolist(), "attention_mask": (padded >= 0).tolist()}
    pq.write_table(pa.table(masked), FOLDER / "padded.parquet")


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    write_records()
    write_odd_values()
    write_ids()
