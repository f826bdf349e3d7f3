from sredrill.agents.prompt import Page

SECRETS = {
    "gateway": "control-credential",
    "ca.crt": "certificate",
    "key": 'vendor-key-"quoted"-0123',
    "token": "long-lived-gateway-token",
    "routing": "0123456789abcdef0123456789abcdef",
    "short": "tiny",
}
KEY = {"credentials": {"key": {"name": "vendor", "key": "key"}}}
TOKEN = {"gatewayToken": {"name": "vendor", "key": "token"}}
AWKWARD = 'Errors "up" & rising?\r\nX-Admin: ${credentials.key} \\ é'
PAGE = Page(
    "shop-k3x9",
    [
        {
            "labels": {"alertname": "HighErrorRate", "severity": "page", "service": "cart"},
            "annotations": {"summary": AWKWARD},
            "startsAt": "2026-03-02T01:00:00Z",
        }
    ],
)
SETTINGS = {
    "namespace": "sredrill",
    "toolingNamespace": "ops-tooling",
    "agentNamespace": "ops-oncall",
    "results": "/results",
    "images": {"operator": "runtime:1", "prometheus": "prometheus:1", "alertmanager": "alertmanager:1"},
    "gateway": {"url": "http://gateway:8080", "kubernetesUrl": "https://gateway:8443", "controlUrl": ""},
    "gitUrl": "",
    "exporterAddress": "",
}


def sh(script):
    return {"argv": ["sh", "-c", script]}
