"""One simulated GPU: its streams, its clock and its launches, whatever the language."""
