name: cudalearn
channels:
  - conda-forge
dependencies:
  # pip installs Numba, which has no wheels for Python 3.14 on Intel Macs.
  - python>=3.11,<3.14
  - pip
  - pip:
      # With an NVIDIA GPU, write "-e .[cu13]" or "-e .[cu12]". `cudalearn doctor` says which.
      - -e .
