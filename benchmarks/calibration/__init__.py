"""The microbenchmarks behind `estimate`. Each keeps one part of the GPU busy, or waits for one."""
