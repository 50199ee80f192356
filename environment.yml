# The conda route. tests/test_project.py keeps this list equal to pyproject.toml's.
name: howsure
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - anywidget>=0.9
  - beautifulsoup4>=4.13
  - click>=8.2
  - defusedxml>=0.7
  - distributed>=2024.8
  - hypothesis>=6.100
  - ipywidgets>=8.1
  - jinja2>=3.1
  - jupyterlab>=4.2
  - lazy-loader>=0.4
  - markdown-it-py>=3.0
  - matplotlib-base>=3.10
  - mistune>=3.0
  - mpmath>=1.3
  - natsort>=8.4
  - nbconvert>=7.16
  - nbval>=0.11
  - numpy>=2.0
  - openpyxl>=3.1
  - pandas>=2.2.2
  - pillow>=10.1
  - platformdirs>=4.0
  - psutil>=6.0
  - pytest>=8.4
  - pytest-xdist>=3.6
  - pyyaml>=6.0
  - scipy>=1.14
  - tqdm>=4.66
  - voila>=0.5.8
  - webencodings>=0.5
  - pip
  - pip:
      - --editable .
