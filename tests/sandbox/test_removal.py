from unittest.mock import AsyncMock

import pytest

from sredrill.infra.kube import KubeError
from sredrill.sandbox import namespaces


@pytest.mark.parametrize("refusal", [None, KubeError(403, "forbidden")])
async def test_a_sandboxs_pods_are_stopped_once_none_can_replace_them(refusal, caplog):
    kube = AsyncMock()
    kube.find.return_value = [{"metadata": {"name": name}, "status": {"phase": "Active"}} for name in "ab"]
    kube.request.side_effect = refusal
    await namespaces.remove(kube, "a")
    asked = [(name, *given, named.get("namespace")) for name, given, named in kube.method_calls[1:]]
    assert asked == [
        *(("delete", "Namespace", "a", None), ("request", "DELETE", "Pod", "a")),
        *(("delete", "Namespace", "b", None), ("request", "DELETE", "Pod", "b")),
    ]
    assert ("forbidden" in caplog.text) == bool(refusal)
