import sys

from sredrill.infra.assets import asset

# The chart ships these as scripts that import one another by their bare names.
sys.path.insert(0, str(asset("charts/bank/files")))
