"""`cudalearn grade`: marks for a whole class.

`batch` finds `submissions`, has `supervisor` run a `worker` process for each, keeps the marks in
`store`, and writes the `table` and the `feedback`. The worker reads `cells` into `statements`.
Then `running` goes through them as a learner would, and `marking` judges each answer that it meets.
"""
