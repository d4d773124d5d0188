# The part of `columns` that is stored. `make reference` replays it, and the other cells read "not run".
exclude: [cifar100_copy_all, sat, sat_abstain, recommended, recommended_2, recommended_1]
