name: cudalearn
channels:
  - conda-forge
dependencies:
  - python>=3.11,<3.14
  - pip
  - pip:
      # With an NVIDIA GPU, write "-e .[cu13]", or "-e .[cu12]" for an older driver.
      - -e .
