"""The timed experiments of each chapter, listed in its `EXPERIMENTS`."""
