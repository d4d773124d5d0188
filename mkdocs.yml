site_name: selgap
site_dir: build/site
use_directory_urls: false # so that the pages open from the disk
theme: {name: material, font: false, features: [navigation.sections, content.code.copy]}
hooks: [tools/manual.py]
markdown_extensions: [pymdownx.highlight, pymdownx.superfences, {toc: {permalink: true}}]
validation: {anchors: warn, omitted_files: warn, unrecognized_links: warn}
not_in_nav: /repository/
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options: {docstring_style: numpy, show_root_heading: true, show_source: false}
nav:
  - Home: index.md
  - Tutorials:
      - Audit a model: deploying.md
      - Chain models in a cascade: cascades.md
      - Run a study: study.md
      - Try a score on full-size models: zoo.md
  - How to audit:
      - audit.md
      - promises.md
      - witnesses.md
      - answers.md
      - monitoring.md
  - How to run studies:
      - reproducing.md
      - cluster.md
      - runs.md
      - outputs.md
      - remedies.md
      - language-models.md
      - extending.md
  - Explanation:
      - method.md
      - results.md
      - performance.md
      - architecture.md
  - Reference:
      - commands.md
      - api.md
      - config.md
      - repository/results/reference/README.md
      - repository/CHANGELOG.md
      - repository/CONTRIBUTING.md
