#!/usr/bin/env python3
"""Usage: corpora.py ABLATE [--megabytes 100 1000] [--forms FORM...] [--folder FOLDER]

Prints the table in docs/data.md: the time and private memory that `ablate describe` takes to load a
corpus, first with an empty cache and then again. It needs pyarrow, and 6 GB of disk for 1 GB.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

# The file, and what the task needs besides.
FORMS = {
    "text": ("corpus.txt", "kind: language_model"),
    "text, CRLF": ("windows.txt", "kind: language_model"),
    "JSON Lines": ("corpus.jsonl", "kind: language_model"),
    "JSON Lines, gzip": ("corpus.jsonl.gz", "kind: language_model"),
    "JSON Lines, zstd": ("corpus.jsonl.zst", "kind: language_model"),
    "CSV": ("corpus.csv", "kind: language_model"),
    "Parquet": ("corpus.parquet", "kind: language_model"),
    "token ids": ("corpus.bin", "kind: language_model, tokenizer: tokens"),
    "Parquet, classification": ("corpus.parquet", "kind: classification"),
}


def megabytes_of_texts(count: int) -> Iterator[list[str]]:
    """Each megabyte is 500 different documents, from made-up sentences."""
    draw = random.Random(0)
    words = ["".join(draw.choices("etaoinshré", k=draw.randint(2, 7))) for _ in range(5000)]
    weights = [1 / rank for rank in range(1, 5001)]
    lines = [" ".join(draw.choices(words, weights, k=12))[:49] + "." for _ in range(5000)]
    for _ in range(count):
        yield ["\n".join(draw.choices(lines, k=37)) for _ in range(500)]


def encode(name: str, texts: list[str]) -> bytes:
    if ".jsonl" in name:
        text = "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts)
    elif name.endswith(".csv"):
        text = "".join(f'"{text}",0\n' for text in texts)
    else:
        text = "".join(text + "\n" for text in texts)
    if name.endswith(".bin"):
        return random.randbytes(1_000_000)
    return text.replace("\n", "\r\n" if name == "windows.txt" else "\n").encode()


def write_corpus(path: Path, megabytes: int) -> None:
    if path.suffix == ".parquet":  # in one row group, which is the worst case
        texts = pa.chunked_array([pa.array(texts) for texts in megabytes_of_texts(megabytes)])
        labels = [row % 2 for row in range(len(texts))]
        pq.write_table(pa.table({"text": texts, "label": labels}), path)
        return
    codec = {".gz": "gzip", ".zst": "zstd"}.get(path.suffix)
    with path.open("wb") as file:
        file.write(b"text,label\n" if path.suffix == ".csv" else b"")
        for block in megabytes_of_texts(megabytes):
            data = encode(path.name, block)
            file.write(pa.Codec(codec, 1).compress(data) if codec else data)


def private_kilobytes(process: str) -> int:
    """Of the process and its descendants."""
    try:
        found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
        children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
    except OSError:
        return 0
    return (int(found[1]) if found else 0) + sum(map(private_kilobytes, children))


def measure(command: list[str], cache: Path) -> tuple[float, float]:
    """Seconds, and the peak of private megabytes in samples 20 ms apart."""
    start, peak = time.monotonic(), 0
    environment = os.environ | {"ABLATE_DATA_CACHE": str(cache)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, private_kilobytes(str(process.pid)))
            time.sleep(0.02)
    if process.returncode != 0:
        raise SystemExit(f"{command} failed")
    return time.monotonic() - start, peak * 1.024e-3


def measure_form(program: str, form: str, megabytes: int, folder: Path) -> str:
    name, options = FORMS[form]
    write_corpus(folder / name, megabytes)
    time.sleep(2)  # a file is hashed on each use until it is this old
    suite = folder / "suite.yaml"
    suite.write_text(f"tasks: [{{name: t, data: {name}, {options}}}]")
    command = [program, "describe", "vanilla", "--suite", str(suite)]
    first = measure(command, folder / "cache")
    again = measure(command, folder / "cache")
    shutil.rmtree(folder / "cache")
    (folder / name).unlink()
    return f"{first[0]:.1f} | {again[0]:.2f} | {max(first[1], again[1]):.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("program")
    parser.add_argument("--megabytes", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=list(FORMS))
    parser.add_argument("--folder", help="for the files; on a disk, not in memory")
    arguments = parser.parse_args()
    sizes = arguments.megabytes
    print("| Form |", *(f"{size:,} MB: first, s | again, s | private MB |" for size in sizes))
    print("|---" * (1 + 3 * len(sizes)) + "|")
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        for form in arguments.forms:
            cells = [measure_form(arguments.program, form, size, Path(folder)) for size in sizes]
            print(f"| {form} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
