"""A real Kubernetes API server on loopback, without root. It has no controllers and no nodes."""

import contextlib
import secrets

import yaml

from feedrate_runner.launch.ports import free_port
from tests.support.kube import Kube
from tests.support.processes import CommandError, listening, run, serving
from tests.support.programs import program
from tests.support.servers import LOOPBACK, etcd_server


@contextlib.contextmanager
def api_server(folder):
    """Yields a `Kube` with every right."""
    port, token = free_port(), secrets.token_hex()
    key, certificate, tokens = folder / "key.pem", folder / "certificate.pem", folder / "tokens.csv"
    run(
        *("openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", "/CN=test"),
        *("-addext", f"subjectAltName=IP:{LOOPBACK}", "-keyout", key, "-out", certificate),
    )
    tokens.write_text(f"{token},admin,admin,system:masters\n")
    kube = Kube(_kubeconfig(folder, port, certificate, token))

    def ready():
        with contextlib.suppress(CommandError):
            return listening(port) and kube.kubectl("get", "--raw", "/readyz")

    with (
        etcd_server(folder) as etcd,
        serving(
            program("kubernetes", "kube-apiserver"),
            f"--etcd-servers={etcd}",
            f"--bind-address={LOOPBACK}",
            f"--advertise-address={LOOPBACK}",
            f"--secure-port={port}",
            f"--tls-cert-file={certificate}",
            f"--tls-private-key-file={key}",
            f"--token-auth-file={tokens}",
            "--authorization-mode=RBAC",
            "--endpoint-reconciler-type=none",
            "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
            # No controller makes a namespace's default account, which this would demand of pods.
            "--disable-admission-plugins=ServiceAccount",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            log=folder / "kube-apiserver.log",
            ready=ready,
        ),
    ):
        yield kube


def _kubeconfig(folder, port, certificate, token):
    cluster = {"server": f"https://{LOOPBACK}:{port}", "certificate-authority": str(certificate)}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
    }
    path = folder / "admin.conf"
    path.touch(mode=0o600)
    path.write_text(yaml.safe_dump(config))
    return path
