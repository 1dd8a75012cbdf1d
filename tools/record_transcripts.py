"""On a GPU, rewrites the shipped transcripts. Name some, or it runs them all."""

import sys

from cudalearn.bench import transcripts

if __name__ == "__main__":
    for name in sys.argv[1:] or transcripts.all_demonstrations():
        folder = transcripts.folder_of(transcripts.find(name))
        print(f"{name}: {transcripts.record(name, folder)}\n", flush=True)
