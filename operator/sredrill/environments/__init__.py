"""What a trial looks at: a sandbox or running release, a frozen incident, a made-up cluster, or nothing."""
