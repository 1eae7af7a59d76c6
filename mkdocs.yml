site_name: clinmodels
theme: readthedocs
markdown_extensions:
  - toc: { permalink: true }
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            show_source: false
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            heading_level: 3
            inherited_members: true
            filters: ["!^_"]
            docstring_options: { warn_missing_types: false }
validation:
  omitted_files: warn
  anchors: warn
nav:
  - index.md
  - choosing.md
  - Tutorials:
      - tutorials/logistic.md
      - tutorials/external.md
      - tutorials/survival.md
      - tutorials/centres.md
      - tutorials/missing.md
      - tutorials/growth.md
      - tutorials/centiles.md
  - Using it:
      - data.md
      - formulas.md
      - saving.md
      - calculators.md
      - from-stata.md
      - from-r.md
      - reference.md
  - Methods:
      - methods/table-one.md
      - methods/sample-size.md
      - methods/models.md
      - methods/validation.md
      - methods/evaluation.md
      - methods/survival.md
      - methods/centres.md
      - methods/missing.md
      - methods/growth.md
      - methods/centiles.md
  - Simulation studies:
      - studies/validation.md
      - studies/multicentre.md
      - studies/imputation.md
      - studies/missingness.md
  - About:
      - speed.md
      - limitations.md
      - architecture.md
