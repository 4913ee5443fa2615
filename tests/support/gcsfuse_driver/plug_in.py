"""The CSI node plug-in. It runs on a node, and refuses a mount in the real driver's words."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc

from feedrate_api.resource.gcsfuse import DRIVER, SIDECAR
from feedrate_api.values import MIB, parse_quantity
from tests.support.gcsfuse_driver import SOCKET
from tests.support.gcsfuse_driver.messages import MESSAGES
from tests.support.processes import CommandError, run, wait_for

NODE, EMULATOR, GCSFUSE, KUBECTL = sys.argv[1:]
Empty = MESSAGES["Empty"]

# The volume attributes that the driver turns into gcsfuse's settings.
SETTINGS = {
    "fileCacheCapacity": "file-cache:max-size-mb",
    "fileCacheForRangeRead": "file-cache:cache-file-for-range-read",
    "metadataCacheTTLSeconds": "metadata-cache:ttl-secs",
    "metadataStatCacheCapacity": "metadata-cache:stat-cache-max-size-mb",
}


def publish(request, call):
    volume = {entry.key: entry.value for entry in request.context}
    bucket = volume["bucketName"]
    if not bucket_exists(bucket):
        problem = f'failed to get GCS bucket "{bucket}": storage: bucket doesn\'t exist'
        call.abort(grpc.StatusCode.NOT_FOUND, problem)
    if not has_sidecar(volume):
        problem = "failed to find the sidecar container in Pod spec"
        call.abort(grpc.StatusCode.FAILED_PRECONDITION, problem)
    if not os.path.ismount(request.target):
        try:
            mount(bucket, Path(request.target), options(volume), request.readonly)
        except CommandError as error:
            call.abort(grpc.StatusCode.INVALID_ARGUMENT, f"gcsfuse failed with error: {error}")
    return Empty()


def unpublish(request, _call):
    if request.target in Path("/proc/mounts").read_text():
        run("umount", "--lazy", request.target)
    return Empty()


def bucket_exists(bucket):
    try:
        urllib.request.urlopen(f"{EMULATOR}/storage/v1/b/{bucket}").close()
    except urllib.error.HTTPError:
        return False
    return True


def has_sidecar(volume):
    namespace, pod = (volume[f"csi.storage.k8s.io/pod.{key}"] for key in ("namespace", "name"))
    names = "--output=jsonpath={.spec.initContainers[*].name}"
    return SIDECAR in run(KUBECTL, "get", "pod", pod, "--namespace", namespace, names).split()


def options(volume):
    yield from volume["mountOptions"].split(",")
    for attribute in SETTINGS.keys() & volume.keys():
        value = volume[attribute]
        if attribute.endswith("Capacity"):
            value = int(parse_quantity(value)) // MIB
        yield f"{SETTINGS[attribute]}:{value}"


def mount(bucket, target, options, readonly):
    """An option with a colon goes into gcsfuse's configuration file. Any other is a flag."""
    scratch = Path(tempfile.mkdtemp(dir="/var/lib/kubelet"))
    flags, config, read_ahead = [], {}, None
    for option in options:
        if option.startswith("read_ahead_kb="):  # the driver's own, which gcsfuse never sees
            read_ahead = option.partition("=")[2]
            continue
        if ":" not in option.partition("=")[0]:
            flags.append(f"--{option}")
            continue
        *sections, key, value = option.split(":")
        section = config
        for name in sections:
            section = section.setdefault(name, {})
        section[key] = value
    if "max-size-mb" in config.get("file-cache", {}):
        config["cache-dir"] = str(scratch / "cache")
    (scratch / "config.yaml").write_text(json.dumps(config))
    target.mkdir(exist_ok=True)
    log = scratch / "gcsfuse.log"
    with plain_fuse_mount(bucket, target, readonly) as device, log.open("w") as output:
        command = (
            *(GCSFUSE, "--foreground", "--anonymous-access", "--enable-hns=false"),
            *("--custom-endpoint", f"{EMULATOR}/storage/v1/", "--temp-dir", scratch),
            *("--config-file", scratch / "config.yaml", *flags, bucket, f"/dev/fd/{device}"),
        )
        daemon = subprocess.Popen(command, pass_fds=[device], stdout=output, stderr=output)
    wait_for(lambda: daemon.poll() is not None or "successfully mounted" in log.read_text(), 60)
    if daemon.returncode is not None:
        run("umount", "--lazy", target)
        raise CommandError(log.read_text()[-500:])
    if read_ahead:
        set_read_ahead(target, read_ahead)


def set_read_ahead(target, kib):
    """Of this mount alone. A node's /sys is read-only, and a new network gets one that is not."""
    setting = f"/sys/class/bdi/0:{os.minor(target.stat().st_dev)}/read_ahead_kb"
    script = 'mount -t sysfs sysfs /sys && echo "$0" >"$1"'
    run("unshare", "--mount", "--net", "sh", "-c", script, kib, setting)


@contextlib.contextmanager
def plain_fuse_mount(bucket, target, readonly):
    """As on GKE, the driver mounts, and gcsfuse gets only the descriptor. So its type is `fuse`."""
    with Path("/dev/fuse").open("r+b", buffering=0) as device:
        options = f"fd={device.fileno()},rootmode=40000,user_id=0,group_id=0,allow_other"
        options += f",default_permissions,nodev,nosuid,{'ro' if readonly else 'rw'}"
        command = ("mount", "--internal-only", "-t", "fuse", "-o", options, bucket, target)
        subprocess.run(command, pass_fds=[device.fileno()], check=True)
        yield device.fileno()


def method(handler, request="Empty"):
    parse = MESSAGES[request].FromString
    return grpc.unary_unary_rpc_method_handler(handler, parse, lambda one: one.SerializeToString())


def constant(message):
    return method(lambda _request, _call: message)


def serve():
    info = MESSAGES["PluginInfo"](type="CSIPlugin", name=DRIVER, supported_versions=["1.0.0"])
    services = {
        "pluginregistration.Registration": {
            "GetInfo": constant(info),
            "NotifyRegistrationStatus": constant(Empty()),
        },
        "csi.v1.Node": {
            "NodeGetInfo": constant(MESSAGES["NodeInfo"](node_id=NODE)),
            "NodeGetCapabilities": constant(Empty()),
            "NodePublishVolume": method(publish, "Publish"),
            "NodeUnpublishVolume": method(unpublish, "Unpublish"),
        },
    }
    handlers = [grpc.method_handlers_generic_handler(*service) for service in services.items()]
    server = grpc.server(ThreadPoolExecutor(), handlers)
    server.add_insecure_port(f"unix://{SOCKET}")
    server.start()
    server.wait_for_termination()


serve()
