"""The checkout's images, built with `make push` when a test first asks for each.

`python -m tests.support.images ENGINE...` builds them ahead of time.
"""

import hashlib
import shutil
import sys
import tempfile
from pathlib import Path

from tests.support.paths import CACHE, CLUSTER, RIG, ROOT, locked
from tests.support.processes import run

NODES = ("node1", "node2")
_USED_BY_MOST = ("feedrate", "feedrate-dlio", "feedrate-data-loader")
_SOURCES = ["Dockerfile", ".dockerignore", "Makefile"] + [
    line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")
]


class Images:
    """Images of a checkout as it was when this was made, tagged by their content."""

    def __init__(self, repository, folder, built_in, checkout=ROOT):
        self.repository, self.checkout = repository, checkout
        self._folder, self._built_in, self._ready = folder, built_in, set()
        self.tag = copy_sources(folder, checkout)

    def get(self, engine=None):
        """The name of an engine's image or, with none, of the operator's."""
        name = f"feedrate-{engine}" if engine else "feedrate"
        image = f"{self.repository}/{name}:{self.tag}"
        if image not in self._ready:
            if engine:
                self.get()  # so that engines built side by side share its layers
            with locked(CACHE / f"{name}.lock"):
                if not self._in_registry(name):
                    run("make", f"push-{name}", *self._variables(), cwd=self._folder)
                    if self._built_in:
                        self._keep_little(name)
                        _pull(image)
            self._ready.add(image)
        return image

    def take_off_the_nodes(self):
        for node in NODES if self._built_in else ():
            # An image has several names there, and stays while one is left.
            rows = [line.split()[:3] for line in _ctr(node, "images", "list").splitlines()]
            own = {digest for name, _, digest in rows if name in self._ready}
            _ctr(node, "images", "remove", *(name for name, _, digest in rows if digest in own))

    def _in_registry(self, name):
        repositories = CLUSTER / "registry/docker/registry/v2/repositories"
        return self._built_in and (repositories / name / "_manifests/tags" / self.tag).exists()

    def _keep_little(self, name):
        """The registry has the image now. buildah keeps only the latest of those that most use."""
        built = set(_built(name))
        latest = {image for image in built if image.endswith(f":{self.tag}")}
        is_kept = name in _USED_BY_MOST and self.checkout == ROOT
        if spare := built - latest if is_kept else latest:
            run(RIG / "buildah", "rmi", *spare)

    def _variables(self):
        yield from (f"REPOSITORY={self.repository}", f"TAG={self.tag}")
        if self._built_in:
            yield f"BUILDER={RIG / 'buildah'}"
            yield "BASE_IMAGE=localhost/python"
            yield "BUILD_FLAGS=--pull-never"
            # Compression would cost more time than the link to the registry does.
            yield "PUSH_FLAGS=--tls-verify=false --compression-format=gzip --compression-level=0"


def _built(name):
    images = run(RIG / "buildah", "images", "--format={{.Name}}:{{.Tag}}").split()
    return [image for image in images if f":5000/{name}:" in image]


def _pull(image):
    """Now, so that the first pull does not count against some test's time-out."""
    for node in NODES:  # in turn, so that only one holds the layers twice
        _ctr(node, "images", "pull", "--plain-http", image)
        _ctr(node, "content", "prune", "references")  # or it keeps each layer packed as well


def _ctr(node, *arguments):
    return run(RIG / "cluster", "on", node, "ctr", "--namespace=k8s.io", *arguments)


def copy_sources(folder, checkout=ROOT):
    """Copy all that goes into an image, and return its digest."""
    digest = hashlib.sha256()
    for source in _SOURCES:
        for file in sorted([checkout / source, *(checkout / source).rglob("*")]):
            if file.is_file() and "__pycache__" not in file.parts:
                name = file.relative_to(checkout)
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                copy = shutil.copy(file, folder / name)
                digest.update(bytes(name) + copy.read_bytes())
    return f"test-{digest.hexdigest()[:12]}"


if __name__ == "__main__":
    from tests.support.cluster import attach

    with tempfile.TemporaryDirectory() as scratch:
        images = attach(Path(scratch)).images
        for wanted in [None, *sys.argv[1:]]:
            print(images.get(wanted), flush=True)
