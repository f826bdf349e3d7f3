"""What each step does. Each returns its condition's message, and is safe to repeat after a restart."""
