# pipeline.post-deploy.sh installs selgap. A path here would be taken from --conda-prefix.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
