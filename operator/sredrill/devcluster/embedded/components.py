"""The node's programs: the files they read and the commands that start them."""

import json
from base64 import b64decode
from collections.abc import Mapping
from pathlib import Path

import yaml

from sredrill.devcluster.embedded.isolation import HOST_IP, NODE, NODE_IP, PODS, SERVICES
from sredrill.devcluster.state import Cluster
from sredrill.infra.commands import run
from sredrill.infra.programs import KUBERNETES, program

# In the node's own /run, so that no command line or pod names a path of the machine's.
CONFIG = Path("/run/kubernetes")
PKI = CONFIG / "pki"
ADMIN = CONFIG / "super-admin.conf"
ADMIN_PEM = CONFIG / "super-admin.pem"
API_PORT = 6443
OCI_RUNTIME = "oci-runtime"
"""The name, on the node's PATH, of crun or runc."""
_RUNTIME = "unix:///run/containerd/containerd.sock"
_ETCD = "http://127.0.0.1:2379"
_SLIRP_DNS = "10.0.2.3"
# Sandboxes in use wait on these, which would otherwise queue behind every pod that starts or stops. A
# greater lead starves the kubelet.
_FIRST = ("nice", "-n", "-3")
_CLIENT_RATE = {"kube-api-qps": 500, "kube-api-burst": 1000}


def configure(cluster: Cluster, pause_image: str) -> None:
    files = {
        "kubeadm.yaml": yaml.safe_dump_all(_kubeadm()),
        "kubelet.yaml": yaml.safe_dump(_kubelet()),
        "kube-proxy.yaml": yaml.safe_dump(_kube_proxy()),
        "cni/pods.conflist": json.dumps(_cni()),
        "containerd.toml": _containerd(pause_image),
        "Corefile": _corefile(cluster.internet),
        "resolv.conf": f"nameserver {NODE_IP}\n",
    }
    (CONFIG / "cni").mkdir(parents=True)
    for name, content in files.items():
        (CONFIG / name).write_text(content)
    config = f"--config={CONFIG}/kubeadm.yaml"
    run("kubeadm", "init", "phase", "certs", "all", config)
    run("kubeadm", "init", "phase", "kubeconfig", "all", config, f"--kubeconfig-dir={CONFIG}")
    admin = yaml.safe_load(ADMIN.read_text())["users"][0]["user"]
    ADMIN_PEM.write_bytes(
        b"".join(b64decode(admin[f"client-{part}-data"]) for part in ("certificate", "key"))
    )


def outside_kubeconfig(server: str) -> str:
    config = yaml.safe_load(ADMIN.read_text())
    config["clusters"][0]["cluster"]["server"] = server
    config["contexts"][0]["name"] = config["current-context"] = "sredrill"
    return yaml.safe_dump(config)


def foundation() -> dict[str, list[str]]:
    """What the API server and image loading need."""
    api = {
        "etcd-servers": _ETCD,
        "advertise-address": NODE_IP,
        "bind-address": NODE_IP,
        "secure-port": API_PORT,
        "service-cluster-ip-range": SERVICES,
        "client-ca-file": PKI / "ca.crt",
        "tls-cert-file": PKI / "apiserver.crt",
        "tls-private-key-file": PKI / "apiserver.key",
        "service-account-key-file": PKI / "sa.pub",
        "service-account-signing-key-file": PKI / "sa.key",
        "service-account-issuer": "https://kubernetes.default.svc.cluster.local",
        "authorization-mode": "Node,RBAC",
        "enable-admission-plugins": "NodeRestriction",
        "allow-privileged": "true",
        "kubelet-client-certificate": PKI / "apiserver-kubelet-client.crt",
        "kubelet-client-key": PKI / "apiserver-kubelet-client.key",
        "kubelet-preferred-address-types": "InternalIP",
        "profiling": "false",
        # It shares the server out among tenants, at a cost to every request, and here there is one.
        "enable-priority-and-fairness": "false",
    }
    etcd = {
        "data-dir": "/run/etcd",
        "listen-client-urls": _ETCD,
        "advertise-client-urls": _ETCD,
        # Its log is in memory, twice over, and only other members would have a use for it.
        "snapshot-count": 2000,
        "max-wals": 1,
        "max-snapshots": 1,
        # Or a watch of a quiet kind that names no version is refused, because the cache seems behind.
        "experimental-watch-progress-notify-interval": "2s",
    }
    return {
        "etcd": [*_FIRST, "etcd", *_flags(etcd)],
        "containerd": ["containerd", f"--config={CONFIG}/containerd.toml", "--log-level=warn"],
        "kube-apiserver": [*_FIRST, "kube-apiserver", *_flags(api)],
    }


def api_clients() -> dict[str, list[str]]:
    """What starts once the API server answers: started earlier, these would back off for seconds."""
    alone = {"leader-elect": "false", "secure-port": 0, **_CLIENT_RATE}
    controllers = {
        "kubeconfig": CONFIG / "controller-manager.conf",
        "use-service-account-credentials": "true",
        "service-account-private-key-file": PKI / "sa.key",
        "root-ca-file": PKI / "ca.crt",
        "flex-volume-plugin-dir": "/run/volume-plugins",
        "pvclaimbinder-sync-period": "2s",
    }
    kubelet = {"config": CONFIG / "kubelet.yaml", "kubeconfig": CONFIG / "kubelet.conf", "node-ip": NODE_IP}
    return {
        "kube-controller-manager": ["kube-controller-manager", *_flags({**alone, **controllers})],
        "kube-scheduler": ["kube-scheduler", *_flags({**alone, "kubeconfig": CONFIG / "scheduler.conf"})],
        "kubelet": ["kubelet", *_flags(kubelet)],
        "kube-proxy": ["kube-proxy", f"--config={CONFIG}/kube-proxy.yaml"],
        "coredns": [*_FIRST, "coredns", "-conf", f"{CONFIG}/Corefile"],
    }


def _flags(values: Mapping[str, object]) -> list[str]:
    return [f"--{name}={value}" for name, value in values.items()]


def _kubeadm() -> list[dict[str, object]]:
    version = {"apiVersion": "kubeadm.k8s.io/v1beta4"}
    return [
        {
            **version,
            "kind": "InitConfiguration",
            "localAPIEndpoint": {"advertiseAddress": NODE_IP, "bindPort": API_PORT},
            "nodeRegistration": {"name": NODE, "criSocket": _RUNTIME},
        },
        {
            **version,
            "kind": "ClusterConfiguration",
            "kubernetesVersion": f"v{KUBERNETES}",
            "certificatesDir": str(PKI),
            "encryptionAlgorithm": "ECDSA-P256",  # RSA keys take seconds to make
            "networking": {"serviceSubnet": SERVICES},
            "apiServer": {"certSANs": ["127.0.0.1"]},
        },
    ]


def _kubelet() -> dict[str, object]:
    return {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "address": NODE_IP,
        "authentication": {"x509": {"clientCAFile": str(PKI / "ca.crt")}},
        "cgroupDriver": "cgroupfs",
        "clusterDNS": [NODE_IP],
        "clusterDomain": "cluster.local",
        "containerRuntimeEndpoint": _RUNTIME,
        "evictionHard": {"nodefs.available": "0%", "imagefs.available": "0%"},
        "failSwapOn": False,
        "imageGCHighThresholdPercent": 100,  # a collected image could never be pulled again
        "kubeAPIBurst": 1000,
        "kubeAPIQPS": 500,
        "eventBurst": 1000,
        "eventRecordQPS": 500,
        "makeIPTablesUtilChains": False,
        "maxPods": 250,
        "nodeStatusMaxImages": 0,  # agents can read the node, and have no use for our tools' names
        "oomScoreAdj": 0,  # root in a container may not lower it
        "resolvConf": str(CONFIG / "resolv.conf"),
        "volumePluginDir": "/run/volume-plugins",
    }


def _kube_proxy() -> dict[str, object]:
    return {
        "apiVersion": "kubeproxy.config.k8s.io/v1alpha1",
        "kind": "KubeProxyConfiguration",
        "clientConnection": {"kubeconfig": str(ADMIN), "qps": 100, "burst": 200},
        "clusterCIDR": PODS,
        "conntrack": {"maxPerCore": 0},  # that limit is the whole machine's
        "healthzBindAddress": "127.0.0.1:10256",
        "mode": "nftables",
        "nftables": {"minSyncPeriod": "250ms"},
        "oomScoreAdj": 0,
    }


def _cni() -> dict[str, object]:
    addresses = {"type": "host-local", "ranges": [[{"subnet": PODS, "gateway": NODE_IP}]]}
    bridge = {"type": "bridge", "bridge": "br0", "isDefaultGateway": True, "hairpinMode": True}
    return {"cniVersion": "1.0.0", "name": "pods", "plugins": [{**bridge, "ipam": addresses}]}


def _containerd(pause_image: str) -> str:
    """In the one format that containerd 1 and 2 both read. NRI would start the machine's own plugins."""
    return f"""version = 2
[plugins."io.containerd.nri.v1.nri"]
disable = true
[plugins."io.containerd.internal.v1.opt"]
path = "/run/opt"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{pause_image}"
restrict_oom_score_adj = true
disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = {{BinaryName = "{OCI_RUNTIME}"}}
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = {json.dumps(str(program("bridge").parent), ensure_ascii=False)}
conf_dir = "{CONFIG}/cni"
"""


def _corefile(internet: bool) -> str:
    # Without a way out, other names must fail at once rather than time out.
    others = f"forward . {_SLIRP_DNS}" if internet else "template ANY ANY {\n    rcode NXDOMAIN\n  }"
    return f"""cluster.local in-addr.arpa {{
  bind {NODE_IP}
  kubernetes cluster.local in-addr.arpa {{
    kubeconfig {ADMIN} kubernetes-super-admin@kubernetes
  }}
}}
host.internal {{
  bind {NODE_IP}
  hosts {{
    {HOST_IP} host.internal
  }}
}}
. {{
  bind {NODE_IP}
  {others}
}}
"""
