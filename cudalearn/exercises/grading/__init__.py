"""`cudalearn grade`: marks for a whole class.

`batch` finds `submissions`, has `supervisor` run a `worker` process for each, keeps the marks in
`store` and writes `reports`. The worker reads `cells` into `statements`, and runs only those that
`slicing` says an answer needs.
"""
