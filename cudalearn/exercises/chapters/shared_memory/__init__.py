from cudalearn.exercises.chapters.shared_memory import patterns, tiles, warps

EXERCISES = [*tiles.EXERCISES, *patterns.EXERCISES, *warps.EXERCISES]
