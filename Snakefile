from snakemake.utils import min_version

from selgap.pipeline.config.locations import config_files

min_version("9.27")


for path in config_files():

    configfile: path


include: "rules/common.smk"
include: "rules/data.smk"
include: "rules/train.smk"
include: "rules/predict.smk"
include: "rules/language.smk"
include: "rules/calibrate.smk"
include: "rules/decompose.smk"
include: "rules/report.smk"


rule all:
    default_target: True
    input:
        target(study.preset),


for preset in preset_names():

    rule:
        name:
            preset
        input:
            target(preset),


for output_name in output_names():

    rule:
        name:
            output_name
        input:
            target(study.preset, output_name),


onstart:
    start()


onerror:
    print(*failures(STARTED), sep="\n", file=sys.stderr)
