# Limits the preset `columns` to the runs that are stored here. `make reference` reads it.

presets:
  columns:
    fewer_seeds_on: {cifar100_copy: {cross_entropy: 4}}
