"""The kind of cause that a message points to, by the wording of Kubernetes, the C library and HTTP."""

import re

from sredrill.agents.builtin.page import GUESS

_SIGNS = {
    "quota-exceeded": r"exceeded quota|failed quota",
    "unschedulable": r"FailedScheduling",
    "missing-object": r"FailedMount|(secret|configmap|persistentvolumeclaim) \S+ not found",
    "liveness-probe-wrong": r"(liveness|startup) probe failed",
    "readiness-probe-wrong": r"readiness probe failed",
    "missing-dependency": r"no module named|cannot find module|ClassNotFound|error while loading shared",
    "disk-full": r"no space left|disk (quota exceeded|full)",
    "dns-failure": r"no such host|name or service not known|name resolution|NXDOMAIN",
    "certificate-invalid": r"x509|certificate",
    "credential-mismatch": r"unauthori[sz]ed|authentication|password",
    "permission-denied": r"forbidden|(access|permission) ?denied",
    "too-few-connections": r"too many (connections|clients)",
    "rate-limited": r"too many requests|rate limit",
}


def kind_of(message: str, otherwise: str = GUESS) -> str:
    return next((kind for kind, sign in _SIGNS.items() if re.search(sign, message, re.IGNORECASE)), otherwise)
