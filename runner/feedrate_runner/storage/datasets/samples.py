"""Which of the names in a user's folder are samples, and an account of those that are not."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from feedrate_runner.storage.datasets import layout

Suffixes = tuple[str, ...]
"""In lower case, with the dot. They match in any case; none at all means any file."""

IMAGES = (".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff")
_OTHER_SPELLINGS = {"jpeg": (".jpg",), "hdf5": (".h5",), "tfrecord": (".tfrecords", ".tfrec")}

# What Spark, Hadoop, desktops, file servers and people leave beside data. A leading underscore
# alone proves nothing: cameras write _DSC0001.JPG.
_NOT_DATA = re.compile(
    r"_SUCCESS|_(common_)?metadata|_(started|committed)_\w+|.*_\$folder\$"
    r"|(README|LICEN[CS]E)(\.(md|rst|txt))?|Thumbs\.db|desktop\.ini"
    r"|(_temporary|_delta_log|_spark_metadata|__MACOSX|__pycache__|lost\+found|@eaDir"
    r"|[#~]snapshot|#recycle|\$RECYCLE\.BIN)/",
    re.IGNORECASE,
)
# A folder that is only called feedrate may be a class of the user's.
_OWN = re.compile(
    r"(^|/)(feedrate/(datasets|scratch)|feedrate-results|\d{8}T\d{6}Z-[-0-9a-f]{36})/$"
)
OWN = "Feedrate folder"
_KINDS_NAMED = 6


def suffixes_of(file_format: str) -> Suffixes:
    return (f".{file_format}", *_OTHER_SPELLINGS.get(file_format, ()))


def why_not(name: str, suffixes: Suffixes = (), above: str = "") -> str | None:
    """The kind of thing that a name is, unless it is a sample or a folder (name/) to look in."""
    is_folder = name.endswith("/")
    if is_folder and _OWN.search(above + name):
        return OWN
    if name.startswith("."):
        return "hidden folder" if is_folder else "hidden file"
    if _NOT_DATA.fullmatch(name) or _describes_a_share(name, above):
        return "system folder" if is_folder else "metadata file"
    if is_folder or not suffixes or name.lower().endswith(suffixes):
        return None
    _, dot, suffix = name.rpartition(".")
    return f".{suffix.lower()} file" if dot and suffix.isalnum() else "other file"


def _describes_a_share(name: str, above: str) -> bool:
    """A user may read a generated dataset as their own."""
    is_record = name in (layout.SHAPE, layout.MARKER)
    return is_record and bool(layout.WRITER.fullmatch(PurePosixPath(above).name))


def printable(name: str) -> str:
    """A name need not be UTF-8, and may hold a line break."""
    return name if name.isprintable() else ascii(name)


@dataclass
class PassedOver:
    """How many there were of each kind, and the first by name, so that all pods say the same."""

    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)

    def add(self, kind: str, path: str) -> None:
        self.counts[kind] += 1
        self.examples[kind] = min(path, self.examples.get(kind, path))

    def __bool__(self) -> bool:
        return bool(self.counts)

    def __str__(self) -> str:
        kinds = sorted(self.counts, key=lambda kind: (-self.counts[kind], kind))
        parts = [self._describe(kind) for kind in kinds[:_KINDS_NAMED]]
        if rest := sum(self.counts[kind] for kind in kinds[_KINDS_NAMED:]):
            parts.append(f"{rest:,} more")
        return ", ".join(parts)

    def _describe(self, kind: str) -> str:
        count, shown = self.counts[kind], printable(self.examples[kind])
        return f"1 {kind} ({shown})" if count == 1 else f"{count:,} {kind}s (such as {shown})"
