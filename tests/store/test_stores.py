import base64
import io
import os
import zlib
from datetime import UTC, datetime, timedelta

import pytest

from feedrate_runner.launch.ports import free_port
from feedrate_store import StoreError, open_store
from feedrate_store.s3 import s3_client
from tests.support.faulty_proxy import DROP_REPLY, DROP_REQUEST, faulty_proxy

ENDPOINT_VARIABLES = {"gs": "STORAGE_EMULATOR_HOST", "s3": "AWS_ENDPOINT_URL"}


def root_of(scheme, request):
    if scheme == "folder":
        return str(request.getfixturevalue("tmp_path"))
    return f"{scheme}://{request.getfixturevalue('gcs_bucket' if scheme == 'gs' else 's3_bucket')}"


@pytest.fixture(params=["folder", "gs", "s3"])
def root(request):
    return root_of(request.param, request)


def test_files_come_back_by_their_paths(root, tmp_path_factory):
    file = tmp_path_factory.mktemp("source") / "log"
    file.write_bytes(b"from a file")
    store = open_store(f"{root}/naïve $(HOME)/")
    store.create("trials/1/a b#?.json", b"{}")
    store.create("trials/10/log", file)
    open_store(f"{root}/naïve $(HOME)-too").create("other", b"")
    assert sorted(store.list()) == [("trials/1/a b#?.json", 2), ("trials/10/log", 11)]
    assert list(store.list("trials/1")) == [("trials/1/a b#?.json", 2)]
    assert store.read("trials/10/log") == b"from a file"


def test_a_file_is_never_replaced_but_may_be_added_twice(root):
    store = open_store(root)
    store.create("run.json", b"first")
    store.create("run.json", b"first")
    with pytest.raises(StoreError, match=r"run\.json already exists, with other content"):
        store.create("run.json", b"other")
    assert store.read("run.json") == b"first"


def test_a_missing_file_is_named(root):
    with pytest.raises(StoreError, match=r"absent\.json"):
        open_store(root).read("absent.json")


def test_a_missing_bucket_or_folder_is_named(root):
    with pytest.raises(StoreError, match="-absent"):
        list(open_store(f"{root}-absent").list())


def test_an_unknown_scheme_is_refused():
    with pytest.raises(StoreError, match="expected gs://"):
        open_store("https://example.invalid/results")


@pytest.mark.parametrize("fault", [429, 503, DROP_REQUEST, DROP_REPLY])
@pytest.mark.parametrize("scheme", ENDPOINT_VARIABLES)
def test_an_upload_survives(scheme, fault, request, monkeypatch):
    url, faults = root_of(scheme, request), [fault]
    direct = open_store(url)
    with faulty_proxy(os.environ[ENDPOINT_VARIABLES[scheme]], faults) as endpoint:
        monkeypatch.setenv(ENDPOINT_VARIABLES[scheme], endpoint)
        open_store(url).create("pod.json", b"figures")
    assert faults == []
    assert direct.read("pod.json") == b"figures"


@pytest.mark.parametrize("scheme", ENDPOINT_VARIABLES)
def test_a_refused_upload_says_so(scheme, request, monkeypatch):
    url = root_of(scheme, request)
    with faulty_proxy(os.environ[ENDPOINT_VARIABLES[scheme]], [403]) as endpoint:
        monkeypatch.setenv(ENDPOINT_VARIABLES[scheme], endpoint)
        with pytest.raises(StoreError, match=r"pod\.json: .*403"):
            open_store(url).create("pod.json", b"figures")


def test_s3_credentials_come_from_a_mounted_secret(s3, tmp_path):
    (tmp_path / "AWS_ACCESS_KEY_ID").write_text(s3.access_key + "\n")
    (tmp_path / "AWS_SECRET_ACCESS_KEY").write_text(s3.secret_key + "\n")
    store = open_store(f"s3://{s3.new_bucket()}", s3.endpoint, str(tmp_path))
    store.create("run.json", b"{}")
    assert store.read("run.json") == b"{}"


def test_folders_are_named_one_level_at_a_time(root):
    store = open_store(f"{root}/top")
    for path in ("file", "a/1/deep/file", "a/2 #?/file", "ab/file"):
        store.create(path, b"")
    assert store.folders() == {"a", "ab"}
    assert store.folders("a") == {"1", "2 #?"}
    assert store.folders("ab") == set()


def test_an_object_that_is_there_counts_as_added_when_google_says_403(gcs_bucket, monkeypatch):
    open_store(f"gs://{gcs_bucket}").create("pod.json", b"figures")
    with faulty_proxy(os.environ["STORAGE_EMULATOR_HOST"], [403, 403]) as endpoint:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", endpoint)
        store = open_store(f"gs://{gcs_bucket}")
        store.create("pod.json", b"figures")
        with pytest.raises(StoreError, match="already exists, with other content"):
            store.create("pod.json", b"others")


@pytest.mark.parametrize(
    ("endpoint", "url"),
    [
        ("https://store.invalid", "https://store.invalid/data"),
        ("https://*.store.invalid", "https://data.store.invalid/"),
    ],
)
def test_s3_is_spoken_as_other_stores_understand_it(endpoint, url, s3_bucket):
    client, sent = s3_client(endpoint, None), []

    def hold_back(request, **_):
        sent.append(request)
        raise InterruptedError

    client.meta.events.register("before-send", hold_back)
    with pytest.raises(InterruptedError):
        client.put_object(Bucket="data", Key="a", Body=b"abc")
    with pytest.raises(InterruptedError):
        client.delete_objects(Bucket="data", Delete={"Objects": [{"Key": "a"}]})
    assert len(sent) == 2
    for request in sent:
        assert request.url.startswith(url)
        assert "Content-MD5" in request.headers
        assert not {"Content-Encoding", "X-Amz-Trailer"} & set(request.headers)


def test_a_directory_bucket_is_sent_a_crc_and_no_md5(s3_bucket):
    client, sent, bucket = s3_client("https://store.invalid", None), [], "data--usw2-az1--x-s3"
    session = {"AccessKeyId": "a", "SecretAccessKey": "b", "SessionToken": "c"}
    opened = {"Credentials": session | {"Expiration": datetime.now(UTC) + timedelta(hours=1)}}

    def hold_back(request, **_):
        sent.append(request)
        raise InterruptedError

    client.meta.events.register("before-send", hold_back)
    client.create_session = lambda **_: opened
    with pytest.raises(InterruptedError):
        client.put_object(Bucket=bucket, Key="a", Body=io.BytesIO(b"abc"))
    with pytest.raises(InterruptedError):
        client.delete_objects(Bucket=bucket, Delete={"Objects": [{"Key": "a"}]})
    assert sent[0].body.read() == b"abc"
    for request, body in zip(sent, (b"abc", sent[1].body), strict=True):
        assert "Content-MD5" not in request.headers
        crc = base64.b64decode(request.headers["x-amz-checksum-crc32"])
        assert crc == zlib.crc32(body).to_bytes(4)


def test_cloud_storage_is_reached_through_the_environments_proxy(gcs, gcs_bucket, monkeypatch):
    open_store(f"gs://{gcs_bucket}").create("run.json", b"{}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    # Nothing listens at the endpoint, and the emulator answers as its proxy.
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("http_proxy", gcs.endpoint)
    assert open_store(f"gs://{gcs_bucket}").read("run.json") == b"{}"
