# From a checkout: micromamba create -f environment.yml, or the same with conda env create.
name: lazyfeat
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - beautifulsoup4>=4.12
  - cloudpickle>=3
  - ipykernel
  - jinja2>=3.1
  - joblib>=1.5
  - jupyter-book>=1.0.4,<2
  - jupytext>=1.16
  - matplotlib-base>=3.9
  - numba>=0.61
  - numpy>=2.0.2
  - openpyxl>=3.1
  - pandas>=2.2.2
  - papermill>=2.6
  - platformdirs>=4
  - pooch>=1.8
  - psutil>=5.9
  - pyarrow>=17
  - pytorch-cpu>=2.4.1
  - requests>=2.31
  - scikit-learn>=1.7
  - scipy>=1.16
  - tabulate>=0.9
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - typer>=0.18
  - pip
  - pip:
      - -e .[book]
