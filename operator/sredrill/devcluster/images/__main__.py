"""`make images`. Takes the registry, the tag and the builder, of which the last two may be empty."""

import sys

from sredrill.devcluster.publish import publish
from sredrill.errors import UserError

_, registry, tag, builder, *options = sys.argv
try:
    print(f"Install the chart with: {publish(registry, tag, builder, options)}")
except UserError as error:
    print(error, file=sys.stderr)
    sys.exit(2)
