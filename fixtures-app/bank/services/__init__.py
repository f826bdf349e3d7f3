"""One module a service. Start one with `python -m services.NAME`."""

import gc

# Imports make no garbage, and looking for it takes a fifth of a start. Service.run turns it on again.
gc.disable()
