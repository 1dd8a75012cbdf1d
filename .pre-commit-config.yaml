# The checks of .ci/run that take seconds. They use the project's own environment.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: uv run --group lint ruff check --fix --force-exclude
        language: system
        types_or: [python, jupyter]
      - id: ruff-format
        name: ruff format
        entry: uv run --group lint ruff format --force-exclude
        language: system
        types_or: [python, jupyter]
      - id: mypy
        name: mypy
        entry: uv run --group lint mypy
        language: system
        files: ^cudalearn/
        pass_filenames: false
      - id: lint-imports
        name: import-linter
        entry: uv run --group lint lint-imports
        language: system
        files: ^cudalearn/
        pass_filenames: false
