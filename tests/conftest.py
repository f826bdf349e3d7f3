import gc

pytest_plugins = ["tests.live.fixtures"]

# The SDKs and moto make a large heap, and searching it for garbage costs a sixth of a run.
gc.set_threshold(100_000, 20, 100)


def pytest_collection_finish():
    gc.freeze()
