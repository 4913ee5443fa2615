"""Which of a user's files are samples."""

import os

import pytest

from feedrate_api.reasons import Failure
from feedrate_runner.storage.datasets.listing import Listing
from feedrate_runner.storage.datasets.samples import suffixes_of
from feedrate_runner.storage.datasets.sharding import existing
from feedrate_runner.storage.volumes import Folder

SAMPLES = ["cats/_DSC1.JPG", "_unsorted/a.jpeg", "cats/b.Jpg", "dogs/license_plate.JPEG"]
CLUTTER = [
    *(".snapshot/hourly/cats/b.Jpg", ".snapshot/daily/cats/b.Jpg", "__MACOSX/cats/b.Jpg"),
    *("cats/._b.Jpg", "cats/Thumbs.db", "_SUCCESS", "README.md"),
]


def write(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"123")


def on_disk(folder, suffixes=()):
    return Listing.on(Folder(str(folder.parent)), folder.name, suffixes)


@pytest.fixture(params=["mount", "bucket"])
def listed(request, tmp_path):
    def listing(names, suffixes=()):
        if request.param == "bucket":
            return Listing.of("s3://b/set", dict.fromkeys(names, 3), suffixes)
        write(tmp_path / "set", names)
        return on_disk(tmp_path / "set", suffixes)

    return listing


@pytest.mark.parametrize("suffixes", [(), suffixes_of("jpeg")])
def test_clutter_is_passed_over_and_a_note_says_what(listed, suffixes):
    listing = listed(CLUTTER + SAMPLES, suffixes)
    assert listing.names == SAMPLES
    assert listing.notes() == [
        f"In {listing.root}, these were passed over as not samples: 3 metadata files (such as "
        "README.md), 1 hidden file (cats/._b.Jpg), 1 hidden folder (.snapshot/), 1 system folder "
        "(__MACOSX/)."
    ]


def test_a_clean_folder_needs_no_note(listed):
    listing = listed(SAMPLES)
    assert listing.notes() == []
    assert listing.files(listing.names[:1]) == {f"{listing.root}/{SAMPLES[0]}": 3}


@pytest.mark.parametrize("jpegs", [[], ["c.jpg"]])
def test_a_refusal_says_what_the_folder_does_hold(listed, jpegs):
    listing = listed(["a/1.PNG", "a/2.png", "labels", *jpegs], suffixes_of("jpeg"))
    holds = r"It holds 2 .png files \(such as a/1.PNG\), 1 other file \(labels\)"
    with pytest.raises(Failure, match=f"has {len(jpegs)} .jpeg files.*{holds}"):
        existing(listing, 2)


def test_a_folder_that_is_not_there_is_refused_with_those_that_are(tmp_path):
    write(tmp_path, ["set/Train/a.npz", "set/val/a.npz"])
    with pytest.raises(Failure, match=f"The folders in {tmp_path}/set are Train/, val/"):
        existing(Listing.on(Folder(str(tmp_path)), "set/train"), 1)


def test_linked_folders_and_files_are_read_and_no_folder_twice(tmp_path):
    write(tmp_path, ["set/m/1", "set/.store/2", "far/3", "far/deep/4", "single", "valid/5"])
    links = {
        "set/far": "../far",
        "set/store": ".store",
        "set/6": "../single",
        "set/a-second-name": "m",
        "set/far-again": "../far",
        "set/m/self": ".",
        "set/m/up": "../..",
        "far/back": "../set",
        "set/gone": "nowhere",
        "set/knot": "knot",
    }
    for name, target in links.items():
        (tmp_path / name).symlink_to(target)
    os.mkfifo(tmp_path / "set" / "pipe")
    listing = on_disk(tmp_path / "set")
    assert listing.names == ["m/1", "store/2", "far-again/3", "far-again/deep/4", "6"]
    assert listing.passed_over.counts == {
        "repeated folder": 5,
        "broken link": 2,
        "hidden folder": 1,
        "special file": 1,
    }


def test_a_note_is_short_and_can_be_stored_whatever_the_names(listed):
    names = [os.fsdecode(b"\xff\n.aaa"), *(f"x.k{number}" for number in range(500))]
    (note,) = listed(names, (".npz",)).notes()
    assert note.isprintable()
    assert note.endswith(", 495 more.")


def test_the_records_of_a_generated_dataset_are_not_its_samples(listed):
    share = "0/6f1c0a93-be52-4c1d-8a57-0d6f3c1b2a90-dataset-0-1"
    samples = [f"{share}/data/0.bin", "mine/share.json"]
    assert listed([*samples, f"{share}/shape.json", f"{share}/share.json"]).names == samples
