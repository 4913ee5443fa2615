"""kubectl and Helm, aimed at one namespace of one test cluster."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from tests.support.paths import CHART
from tests.support.processes import CommandError, run, wait_for
from tests.support.programs import program
from tests.support.servers import unique


@dataclass(frozen=True)
class Kube:
    """A refused command raises `CommandError` with the server's words."""

    kubeconfig: Path
    namespace: str = "default"

    @property
    def env(self):
        """Aims any other client at the same cluster and namespace."""
        return {"KUBECONFIG": str(self.kubeconfig)}

    def kubectl(self, *args, stdin=None):
        kubectl = program("kubernetes", "kubectl")
        env = self.env | {"KUBECACHEDIR": str(self.kubeconfig.parent / "cache")}
        return run(kubectl, "--namespace", self.namespace, *args, stdin=stdin, env=env)

    def helm(self, *args, values=None):
        command = [program("helm"), "--namespace", self.namespace, *args]
        if values is None:
            return run(*command, env=self.env)
        return run(*command, "--values", "-", stdin=yaml.safe_dump(values), env=self.env)

    def apply(self, *objects, dry_run=False):
        mode = "server" if dry_run else "none"
        return self.kubectl("apply", f"--dry-run={mode}", "-f-", stdin=yaml.safe_dump_all(objects))

    def get(self, kind, name):
        """The object, or None."""
        return json.loads(self.kubectl("get", kind, name, "--ignore-not-found", "-ojson") or "null")

    def list(self, kind, selector=""):
        return json.loads(self.kubectl("get", kind, f"--selector={selector}", "-ojson"))["items"]

    def can(self, *request):
        """`kubectl auth can-i`."""
        try:
            self.kubectl("auth", "can-i", *request)
        except CommandError as error:
            if "\nno" not in str(error):
                raise
            return False
        return True

    def install_crd(self, chart=CHART):
        crd = ("--filename", chart / "files" / "benchmarkruns.yaml")
        self.kubectl("apply", "--server-side", "--force-conflicts", *crd)
        # `kubectl wait` and JSONPath's filters fail on a definition that has no conditions yet.
        true = '{{range .status.conditions}}{{if eq .status "True"}}{{.type}} {{end}}{{end}}'
        wait_for(lambda: "Established" in self.kubectl("get", *crd, f"-ogo-template={true}"), 60)

    def new_namespace(self):
        """A fresh namespace that enforces Pod Security `restricted`."""
        name = unique("test")
        metadata = {"name": name, "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}
        self.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
        return replace(self, namespace=name, kubeconfig=self._kubeconfig(name))

    def as_service_account(self, name):
        """The same namespace, with the rights of one of its service accounts."""
        user = {"token": self.kubectl("create", "token", name, "--duration=4h").strip()}
        return replace(self, kubeconfig=self._kubeconfig(self.namespace, user))

    def _kubeconfig(self, namespace, user=None):
        config = yaml.safe_load(self.kubeconfig.read_text())
        config["contexts"][0]["context"]["namespace"] = namespace
        if user:
            config["users"][0]["user"] = user
        path = self.kubeconfig.with_name(f"{unique(namespace)}.conf")
        path.touch(mode=0o600)
        path.write_text(yaml.safe_dump(config))
        return path
