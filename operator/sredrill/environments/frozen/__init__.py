"""An incident as one portable file. Each channel of the gateway captures and replays its own part."""
