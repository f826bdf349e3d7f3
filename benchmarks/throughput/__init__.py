"""`make bench`: trials an hour, and where the time, CPU and memory go. docs/speed.md has the method."""
