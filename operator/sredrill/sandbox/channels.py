"""Where the gateway finds a sandbox's cache, and an outside party's records."""

import base64

from sredrill.api.grant import CacheAccess, RecordsAccess
from sredrill.infra.kube import Kube
from sredrill.sandbox.namespaces import support_namespace_of
from sredrill.scenarios.variation import Variation


async def cache(kube: Kube, variation: Variation) -> CacheAccess | None:
    """The password is read now, since a fault may have changed it, or taken it away."""
    if not (declared := variation.spec.channels.cache):
        return None
    encoded = ""
    if secret := declared.password_secret:
        found = await kube.get("Secret", secret.name, variation.namespace) or {}
        encoded = found.get("data", {}).get(secret.key, "")
    return CacheAccess(
        url=f"redis://{declared.service}.{variation.namespace}.svc:{declared.port}",
        password=base64.b64decode(encoded).decode(errors="replace"),
        secret=secret,
        secret_keys=declared.secret_keys,
    )


def records(variation: Variation) -> RecordsAccess | None:
    declared, load = variation.spec.channels.records, variation.spec.load
    if not (declared and load):
        return None
    url = f"http://{load.service}.{support_namespace_of(variation.namespace)}.svc:{load.port}/records"
    return RecordsAccess(url=url, description=declared.description)
