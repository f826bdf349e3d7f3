"""Write access to one sandbox, and the changes that were made with it."""

from datetime import datetime
from typing import Literal

from sredrill.api.base import Data

EGRESS_POLICY = "platform-egress"
QUOTA = "platform-quota"
DEFAULT_LIMITS = "platform-defaults"
"""The objects that isolate the visible namespace. An agent can read them, so their names are neutral."""

OWNER_TAG = "environment"
"""Says which incident an AWS resource belongs to. Agents can read tags, so it is neutral too."""


class WriteAccess(Data):
    kubernetes_token: str
    """Of an account that can change the application's objects and nothing else."""
    images: list[str] = []
    """All that a pod may run. The node has others, and the operator's names the harness."""
    external_names: list[str] = []
    """All that an ExternalName Service may point to."""
    repository_token: str = ""
    """Writes the incident's repository and no other."""


class Change(Data):
    """One thing that an agent changed through the gateway. A request that changed nothing leaves none."""

    at: datetime
    channel: Literal["kubernetes", "source", "aws"]
    action: str
    """create, update, delete or deploy; push or merge; or the AWS operation, such as PurgeQueue."""
    kind: str
    """Such as Deployment; Branch or PullRequest; or sqs, secretsmanager or s3."""
    name: str
    fields: list[str] = []
    """What an update changed, such as spec.replicas, or the paths of the files in a push or merge."""
    diff: str = ""
    """Unified. It never holds a secret's value."""
    before: str = ""
    after: str = ""
    """Digests of the thing's content, comparable within a trial. Empty where it does not exist, and for
    source. A restart leaves the digest as it was, and a change that is undone brings the old one back."""
