"""What a nightly run needs: past trials, a forecast from them, and a summary to send."""
