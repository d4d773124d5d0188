# The published confidences of fourteen chat models (Plaut et al. 2024), as one long table with the
# columns task, model, id, confidence and correct. docs/results.md says where it comes from.
# With that table in the study's folder: snakemake fourteen --cores 2 --configfile THIS_FILE

imported_models:
  llama2_7b:
    title: Llama 2 7b
    files: &table {arc: {test: fourteen_models.parquet}, mmlu: {test: fourteen_models.parquet}}
    read: {where: [model=Llama-7b, "task={dataset}"]}
  llama2_13b:
    title: Llama 2 13b
    files: *table
    read: {where: [model=Llama-13b, "task={dataset}"]}
  llama2_70b:
    title: Llama 2 70b
    files: *table
    read: {where: [model=Llama-70b, "task={dataset}"]}
  llama3_8b:
    title: Llama 3 8b
    files: *table
    read: {where: [model=Llama3-8b, "task={dataset}"]}
  llama3_70b:
    title: Llama 3 70b
    files: *table
    read: {where: [model=Llama3-70b, "task={dataset}"]}
  falcon_7b:
    title: Falcon 7b
    files: *table
    read: {where: [model=Falcon-7b, "task={dataset}"]}
  falcon_40b:
    title: Falcon 40b
    files: *table
    read: {where: [model=Falcon-40b, "task={dataset}"]}
  yi_6b:
    title: Yi 6b
    files: *table
    read: {where: [model=Yi-6b, "task={dataset}"]}
  yi_34b:
    title: Yi 34b
    files: *table
    read: {where: [model=Yi-34b, "task={dataset}"]}
  mistral:
    title: Mistral
    files: *table
    read: {where: [model=Mistral, "task={dataset}"]}
  mixtral:
    title: Mixtral
    files: *table
    read: {where: [model=Mixtral, "task={dataset}"]}
  solar:
    title: Solar
    files: *table
    read: {where: [model=Solar, "task={dataset}"]}
  gpt35:
    title: GPT-3.5 Turbo
    files: *table
    read: {where: [model=gpt-3.5-turbo, "task={dataset}"]}
  gpt4:
    title: GPT-4 Turbo
    files: *table
    read: {where: [model=gpt-4-turbo, "task={dataset}"]}

presets:
  fourteen:
    description: >-
      The published first-token confidences of fourteen chat models, without shots (Plaut et al. 2024).
    tables:
      fourteen_models:
        caption: Fourteen chat models, from the confidences that Plaut et al. (2024) published.
        metrics: [accuracy, eaurc, naurc, auroc]
        select:
          - datasets: [arc, mmlu]
            models: [llama2_7b, llama2_13b, llama2_70b, llama3_8b, llama3_70b, falcon_7b, falcon_40b,
                     yi_6b, yi_34b, mistral, mixtral, solar, gpt35, gpt4]
    claims:
      capacity:
        - &family {datasets: [arc, mmlu], along: models, models: [llama2_7b, llama2_13b, llama2_70b]}
        - {<<: *family, models: [llama3_8b, llama3_70b]}
        - {<<: *family, models: [falcon_7b, falcon_40b]}
        - {<<: *family, models: [yi_6b, yi_34b]}
