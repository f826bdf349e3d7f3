"""`make bench`: trials an hour, and where the time, CPU and memory go. docs/tested.md has the method."""
