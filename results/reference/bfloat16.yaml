# The stored runs of `column` and `columns` train in bfloat16, as every training on a GPU does. Their predictions are in float32.
# The presets themselves keep to float32, since a processor without AVX-512 BF16 only emulates bfloat16.
datasets:
  cifar10_all: {training: {bfloat16: true}}
  cifar100_copy_all: {training: {bfloat16: true}}
