"""The host's side of `numba.cuda`: arrays, copies, streams and launches."""
