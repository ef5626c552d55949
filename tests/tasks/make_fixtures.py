#!/usr/bin/env python3
"""Writes fixtures/, the same records and ids as pyarrow, zstandard and NumPy save them."""

import csv
import json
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


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    write_records()
    write_ids()
