"""Reads BenchmarkRuns from manifests, in any of the ways that people save them."""

import io
import json
from collections.abc import Iterator
from typing import IO, Any

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from feedrate_api.errors import InvalidSpec, explain
from feedrate_api.limits import MAX_MANIFEST_BYTES
from feedrate_api.resource.run import API_VERSION, GROUP, KIND, BenchmarkRun
from feedrate_api.resource.spec import RunSpec
from feedrate_api.resource.storage import Results

_MOST_VALUES = 100_000
_DEEPEST = 50


def read_runs(stream: IO[bytes], namespace: str | None = None) -> list[BenchmarkRun]:
    """The runs in YAML or JSON documents, a List, or a stored run.json. Other kinds are skipped."""
    data = stream.read(MAX_MANIFEST_BYTES + 1)
    if len(data) > MAX_MANIFEST_BYTES:
        raise InvalidSpec(f"the file exceeds the limit of {MAX_MANIFEST_BYTES:,} bytes")
    runs = [_validate(each, namespace) for document in _load(data) for each in _objects(document)]
    if not runs:
        raise InvalidSpec(f"the file holds no {KIND} (apiVersion: {GROUP}/{API_VERSION})")
    return runs


def parse_spec(spec: object) -> RunSpec:
    try:
        return RunSpec.model_validate(spec)
    except ValidationError as error:
        raise InvalidSpec(explain(error, "spec")) from None


def parse_results(url: str) -> Results:
    try:
        return Results(url=url)
    except ValidationError as error:
        raise InvalidSpec(explain(error, "results")) from None


class _Constructor(SafeConstructor):
    """Reads scalars as kubectl does: dates stay text, and JSON's escaped emoji are whole."""

    def construct_text(self, node: Any) -> str:
        text: str = self.construct_scalar(node)
        return text.encode("utf-16", "surrogatepass").decode("utf-16")


for _tag in ("str", "timestamp"):
    _Constructor.add_constructor(f"tag:yaml.org,2002:{_tag}", _Constructor.construct_text)


def _load(data: bytes) -> list[Any]:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    try:
        text = io.StringIO(data.decode(json.detect_encoding(data)), newline=None).read()
        lines = text.split("\n")
        # kubectl takes a tab at a line's end, as YAML allows; this parser does not.
        documents = list(yaml.load_all("\n".join(line.rstrip("\t") for line in lines)))
    except MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        # Text that was copied from a web page may have them, and they look like spaces.
        unseen = next((number for number, each in enumerate(lines, 1) if "\xa0" in each), None)
        hint = f". Line {unseen} has a no-break space, which is no space to YAML" if unseen else ""
        raise InvalidSpec(f"{line}not valid YAML: {error.problem}{hint}") from None
    except UnicodeError as error:
        raise InvalidSpec(f"the file is not UTF-8 text: {error}") from None
    except (YAMLError, ValueError, TypeError) as error:
        raise InvalidSpec(f"not valid YAML: {error}") from None
    except RecursionError:
        raise InvalidSpec(f"the file nests deeper than the limit of {_DEEPEST} levels") from None
    _refuse_oversized(documents)
    return documents


def _refuse_oversized(documents: list[Any]) -> None:
    """Anchors can make a small file stand for a vast or endless one."""
    level, seen = documents, 0
    for _ in range(_DEEPEST):
        collections = [each for each in level if isinstance(each, dict | list)]
        if (seen := seen + sum(map(len, collections))) > _MOST_VALUES:
            raise InvalidSpec(f"the file expands past the limit of {_MOST_VALUES:,} values")
        level = [
            value
            for each in collections
            for value in (each.values() if isinstance(each, dict) else each)
        ]
    if level:
        raise InvalidSpec(f"the file nests deeper than the limit of {_DEEPEST} levels")


def _objects(document: Any) -> Iterator[dict[str, Any]]:
    if document is None:
        return
    if not isinstance(document, dict):
        raise InvalidSpec(
            f"expected a mapping with apiVersion, kind and spec, not {document!r:.60}"
        )
    kind, api_version = str(document.get("kind", "")), str(document.get("apiVersion", ""))
    if kind.endswith("List") and isinstance(document.get("items"), list):
        for item in document["items"]:
            yield from _objects(item)
    elif {"format", "uid", "spec"} <= document.keys():
        metadata = {"name": document.get("series") or document.get("name")}
        header = {"apiVersion": f"{GROUP}/{API_VERSION}", "kind": KIND, "metadata": metadata}
        yield header | {"spec": document["spec"]}
    elif kind in (KIND, "") or api_version.startswith(GROUP):
        yield {key: value for key, value in document.items() if key != "status"}


def _validate(document: dict[str, Any], namespace: str | None) -> BenchmarkRun:
    if isinstance(metadata := document.get("metadata"), dict):
        if "generateName" in metadata:
            metadata.setdefault("name", str(metadata["generateName"]).rstrip("-."))
        if namespace:
            metadata["namespace"] = namespace
    try:
        return BenchmarkRun.model_validate(document)
    except ValidationError as error:
        raise InvalidSpec(explain(error)) from None
