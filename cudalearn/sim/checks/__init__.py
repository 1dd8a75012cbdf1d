"""The counters and checks that watch a running launch, and the findings that they make."""
