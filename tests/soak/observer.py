"""Watches the cluster while the operator is mistreated, and remembers what it saw."""

import base64
import gzip
import json
import ssl
import threading
import time
from collections import defaultdict
from pathlib import Path

import httpx
from kubernetes import client, config

INCIDENTS = "/apis/sredrill.dev/v1alpha1/incidents"
_CHAOS = "/apis/chaos-mesh.org/v1alpha1/networkchaos"
_RELEASES = "/api/v1/secrets?labelSelector=owner%3Dhelm,name%21%3Dtelemetry"
_AGENTS = "/api/v1/namespaces/ops-oncall/pods"


def api_client(kubeconfig: Path) -> httpx.Client:
    """kubectl takes longer to start than some steps last."""
    found = client.Configuration()
    config.load_kube_config(str(kubeconfig), None, found, persist_config=False)
    trust = ssl.create_default_context(cafile=found.ssl_ca_cert)
    trust.load_cert_chain(found.cert_file, found.key_file)
    return httpx.Client(base_url=found.host, verify=trust, trust_env=False, timeout=30)


def step_of(incident):
    """The step that has begun and not ended."""
    status = incident.get("status", {})
    waiting = [each["type"] for each in status.get("conditions", []) if each["status"] == "Unknown"]
    return status["step"] if status.get("step") in waiting else None


def condition(resource, name):
    conditions = resource.get("status", {}).get("conditions", [])
    return next((each for each in conditions if each["type"] == name), {})


class Observer:
    def __init__(self, api):
        self._api, self._stopped = api, threading.Event()
        self.incidents = {}
        """The last that was seen of each, deleted ones too, by uid."""
        self.revisions = defaultdict(dict)
        """The values of each Helm revision that was deployed, by namespace and number."""
        self.interrupted = set()
        """The namespaces in which a revision was found pending."""
        self.chaos = defaultdict(set)
        """Uids by namespace."""
        self.answered = set()
        """The trials whose Job ran to its end."""
        self.on_incident = self.on_release = lambda _: None
        watches = {
            INCIDENTS: self._incident,
            _RELEASES: self._release,
            _CHAOS: self._chaos,
            _AGENTS: self._pod,
        }
        for path, see in watches.items():
            threading.Thread(target=self._watch, args=(path, see), daemon=True).start()

    def stop(self):
        self._stopped.set()

    def _watch(self, path, see):
        url = httpx.URL(path).copy_add_param("watch", "1")
        while not self._stopped.is_set():
            try:
                with self._api.stream("GET", url, timeout=None) as response:
                    for line in response.raise_for_status().iter_lines():
                        if self._stopped.is_set():
                            return
                        if (event := json.loads(line))["type"] != "ERROR":
                            see(event["object"])
            except httpx.HTTPError:
                time.sleep(0.2)

    def _incident(self, incident):
        self.incidents[incident["metadata"]["uid"]] = incident
        self.on_incident(incident)

    def _release(self, secret):
        self.on_release(secret)
        namespace = secret["metadata"]["namespace"]
        release = json.loads(gzip.decompress(base64.b64decode(base64.b64decode(secret["data"]["release"]))))
        # Never deployed, though the next upgrade calls it superseded if it finds no deployed revision.
        if release["info"].get("description") == "Interrupted":
            self.interrupted.add(namespace)
        elif release["info"]["status"] in ("deployed", "superseded"):
            self.revisions[namespace][release["version"]] = release.get("config", {})

    def _chaos(self, resource):
        self.chaos[resource["metadata"]["namespace"]].add(resource["metadata"]["uid"])

    def _pod(self, pod):
        if pod["status"].get("phase") == "Succeeded":
            self.answered.add(pod["metadata"]["labels"].get("oncall/task"))
