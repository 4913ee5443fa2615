"""Folders as language-model teams keep them, each with what a job would read of it."""

import bz2
import gzip
import hashlib
import io
import json
import lzma
import random
import struct
import tarfile
import zipfile
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet as pq
from pyarrow import feather

from tests.support.formats import image_folder

SHARDS, ROWS = 4, 200
SEQUENCE = 4096
"""The tokens that init takes a sequence to have."""


@dataclass(frozen=True)
class Truth:
    sample: str
    files: list
    samples: int
    """By the format's own library."""
    says: str = ""

    @property
    def bytes(self):
        return sum(file.stat().st_size for file in self.files)


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def rows(seed, count=ROWS):
    chance = random.Random(seed)
    return [{"id": n, "text": chance.randbytes(chance.randrange(300)).hex()} for n in range(count)]


def json_lines(seed, count=ROWS):
    return "".join(f"{json.dumps(row)}\n" for row in rows(seed, count)).encode()


def by_arrow(codec, content):
    with pa.CompressedOutputStream(sink := pa.BufferOutputStream(), codec) as stream:
        stream.write(content)
    return sink.getvalue().to_pybytes()


PACKERS = {
    "": bytes,
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zst": partial(by_arrow, "zstd"),
    ".lz4": partial(by_arrow, "lz4"),
    ".br": partial(by_arrow, "brotli"),
}


def text(folder, name="{}.jsonl", packing="", says="", change=bytes, shards=SHARDS):
    contents = [change(json_lines(n)) for n in range(shards)]
    pack = PACKERS[packing.lower()]
    files = [put(folder / (name.format(n) + packing), pack(c)) for n, c in enumerate(contents)]
    samples = sum(pyarrow.json.read_json(io.BytesIO(each)).num_rows for each in contents)
    return Truth("line", files, samples, says)


def joined_members(folder, packing):
    """As `cat` or a parallel compressor leaves them, with an empty shard beside."""
    halves = [[PACKERS[packing](json_lines(n + k, ROWS // 2)) for k in (0, 9)] for n in range(4)]
    files = [put(folder / f"{n}.jsonl{packing}", b"".join(two)) for n, two in enumerate(halves)]
    return Truth("line", [*files, put(folder / f"9.jsonl{packing}", PACKERS[packing](b""))], 800)


def text_with_duplicates(folder):
    text(folder, packing=".gz")
    return text(folder, says="4 compressed duplicates")


def text_partly_unpacked(folder):
    packed, plain = text(folder, packing=".zst"), text(folder, shards=1)
    text(folder, packing=".gz")
    return Truth("line", plain.files + packed.files[1:], packed.samples, "5 compressed duplicates")


def text_with_descriptions(folder):
    put(folder / "dataset_info.json", json.dumps({"rows": 800}, indent=2).encode())
    put(folder / "SHA256SUMS", b"0123  0.json\n")
    return text(folder, "{}.json", says="1 metadata file")


def text_and_its_archive(folder):
    truth = text(folder, says="1 .tar archive (corpus.tar)")
    with tarfile.open(folder / "corpus.tar", "w") as tar:
        for file in truth.files:
            tar.add(file, file.name)
    return truth


def parquet(folder, name="{}.parquet", says=""):
    files = []
    for number in range(SHARDS):
        pq.write_table(pa.Table.from_pylist(rows(number)), content := io.BytesIO(), 100)
        files.append(put(folder / name.format(number), content.getvalue()))
    return Truth("parquet", files, sum(pq.read_table(file).num_rows for file in files), says)


def parquet_that_claims_no_rows(folder):
    pq.write_table(pa.Table.from_pylist(rows(0, 800)), content := io.BytesIO(), 400)
    # The file's num_rows, an i64 of 800, is followed by the list of its two row groups.
    true, none = b"\x16\xc0\x0c\x19\x2c", b"\x16\x80\x00\x19\x2c"
    assert content.getvalue().count(true) == 1
    file = put(folder / "0.parquet", content.getvalue().replace(true, none))
    opened = pq.ParquetFile(file)
    assert opened.metadata.num_rows == 0
    return Truth("parquet", [file], opened.read().num_rows)


def hub(folder, make=parquet, home=""):
    """Two revisions, of which refs/main names the later."""
    top = folder / home
    put(top / "snapshots" / ("0" * 40) / "old.parquet", b"PAR1")
    put(top / "refs" / "main", b"f" * 40)
    truth = make(snapshot := top / "snapshots" / ("f" * 40) / "data")
    for file in [*truth.files, put(snapshot.parent / "README.md", b"# Corpus")]:
        blob = put(top / "blobs" / hashlib.sha256(file.read_bytes()).hexdigest(), file.read_bytes())
        file.unlink()
        file.symlink_to("../" * (len(file.relative_to(top).parts) - 1) + f"blobs/{blob.name}")
    return Truth(truth.sample, truth.files, truth.samples, "only its current snapshot")


def arrow(folder, name="data-{:05}-of-00004.arrow", says=""):
    """As datasets saves them."""
    files = []
    for number in range(SHARDS):
        table = pa.Table.from_pylist(rows(number))
        with pa.ipc.new_stream(content := io.BytesIO(), table.schema) as writer:
            writer.write_table(table, 64)
        files.append(put(folder / name.format(number), content.getvalue()))
    put(folder / "state.json", b'{\n  "_split": null\n}')
    count = sum(pa.ipc.open_stream(file.read_bytes()).read_all().num_rows for file in files)
    return Truth("arrow", files, count, says)


def arrow_cache(folder):
    arrow(folder, "cache-0123456789abcde{}.arrow")
    arrow(folder, "wiki-test-{:05}-of-00004.arrow")
    return arrow(folder, "wiki-train-{:05}-of-00004.arrow", "4 Hugging Face cache files")


def feathers(folder, compression):
    folder.mkdir(parents=True, exist_ok=True)
    for number, file in enumerate(files := [folder / f"{n}.feather" for n in range(SHARDS)]):
        table = pa.Table.from_pylist(rows(number))
        table = table.append_column("source", pa.array(["web"] * ROWS).dictionary_encode())
        feather.write_feather(table, file, compression, chunksize=64)
    return Truth("arrow", files, sum(feather.read_table(file).num_rows for file in files))


def megatron(folder, dtype="uint16", documents=100):
    """One .bin, and an index of its documents' lengths, offsets and bounds."""
    chance = np.random.default_rng(0)
    lengths = chance.integers(1, 4 * SEQUENCE, documents, "int32")
    tokens = chance.integers(0, 50_000, lengths.sum(), dtype)
    offsets = (np.cumsum(lengths, dtype="int64") - lengths) * tokens.itemsize
    header = struct.pack("<QBQQ", 1, {"uint16": 8, "int32": 4}[dtype], documents, documents + 1)
    arrays = (lengths, offsets, np.arange(documents + 1, dtype="int64"))
    index = b"MMIDIDX\0\0" + header + b"".join(each.tobytes() for each in arrays)
    put(folder / "web_text_document.idx", index)
    file = put(folder / "web_text_document.bin", tokens.tobytes())
    says = f"4,096 tokens of {tokens.itemsize} bytes each, as the index says"
    return Truth("tokens", [file], len(np.memmap(file, dtype, "r")) // SEQUENCE, says)


def images_and_their_archive(folder, suffix):
    image_folder(folder / "train", 4, 50, (64, 48), [("RGB", "jpg")])
    files = sorted(folder.rglob("*.jpg"))
    opened = zipfile.ZipFile if suffix == ".zip" else tarfile.open
    with opened(folder / f"train{suffix}", "w") as archive:
        for file in files:
            (archive.write if suffix == ".zip" else archive.add)(file, file.relative_to(folder))
    return Truth("image", files, len(files), f"1 {suffix} archive (train{suffix})")


def splits(folder, train, other, make=text):
    make(folder, other)
    return make(folder, train, says="Only the training split is read. Passed over: 4 ")


COMMONEST = {
    "jsonl.gz": partial(text, packing=".gz"),
    "arrow": arrow,
    "megatron": megatron,
    "duplicates": text_with_duplicates,
    "zip beside": partial(images_and_their_archive, suffix=".zip"),
    "hub": hub,
    "train and val": partial(splits, train="train/{}.jsonl", other="val/{}.jsonl"),
    "footer of 0 rows": parquet_that_claims_no_rows,
}
OTHERS = {
    **{f"jsonl{p}": partial(text, packing=p) for p in ("", ".zst", ".xz", ".bz2", ".lz4", ".br")},
    "capitals": partial(text, name="{}.JSONL", packing=".GZ"),
    "json": text_with_descriptions,
    "json.gz": partial(text, name="c4.{:05}-of-00004.json", packing=".gz"),
    "gz alone": partial(text, name="part-{}", packing=".gz"),
    "bare lines": partial(text, name="part-{}"),
    "blank lines": partial(text, change=lambda lines: lines.replace(b"\n", b"\r\n\r\n")),
    "no last newline": partial(text, packing=".zst", change=bytes.rstrip),
    "joined gz": partial(joined_members, packing=".gz"),
    "joined zst": partial(joined_members, packing=".zst"),
    "partly unpacked": text_partly_unpacked,
    "tar beside text": text_and_its_archive,
    "tar beside images": partial(images_and_their_archive, suffix=".tar"),
    "bare parquet": partial(parquet, name="00000{}_0"),
    "parquet.gzip": partial(parquet, name="{}.parquet.gzip"),
    "bare arrow": partial(arrow, name="part-{}"),
    "arrow cache": arrow_cache,
    "feather": partial(feathers, compression="uncompressed"),
    "feather lz4": partial(feathers, compression="lz4"),
    "megatron int32": partial(megatron, dtype="int32"),
    "hub of text": partial(hub, make=partial(text, packing=".gz"), home="datasets--team--corpus"),
    "splits by name": partial(
        splits, train="train-{}.parquet", other="test-{}.parquet", make=parquet
    ),
    "splits below": partial(splits, train="en/train2024/{}.jsonl", other="en/dev/{}.jsonl"),
}
