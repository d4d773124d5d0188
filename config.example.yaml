# This study's settings. selgap's defaults hold for every key that you leave out, so this file
# needs only what you change. Mappings are merged with the defaults, and lists replace them.
# docs/config.md of selgap lists every key.

preset: quick # what `selgap run` builds: quick, cpu, column, paper, or one of your own

# seeds: 3 # in place of the preset's number
# device: cpu # or cuda, in place of the preset's
# data_folders: [/scratch/data] # searched before any download
# exclude: [camelyon17, gemma3_12b] # their cells read "not run"

# Change one part of a recipe:
# models:
#   mlp: {training: {learning_rate: 0.05}}

# Add a preset, and run it with `selgap run mine`:
# presets:
#   mine:
#     description: Two scores on two moons.
#     seeds: 2
#     tables:
#       scores:
#         caption: MSP against the margin.
#         select: [{datasets: [moons], models: [mlp], methods: [msp, margin]}]
