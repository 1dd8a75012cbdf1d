"""The host's side of CUDA: arrays, copies, streams and launches."""
