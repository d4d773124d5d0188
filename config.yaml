# What can be run. presets.yaml says what each preset does run.
# Override any key with `--config` or `--configfile`: mappings are merged, lists replaced.

preset: quick
seeds: null # the number of seeds, in place of the preset's
device: null # cpu or cuda, in place of the preset's
ensembles: 1 # each further ensemble trains as many more seeds
exclude: [] # sources, datasets, shifts, annotations, models or methods whose cells are "not run"

data_folders: [] # searched after those in SELGAP_DATA, before any download
offline: false # never download
remake_imported: false # repeat imported runs whose files were left behind, where something needs them
download_retries: 2
checkpoint_seconds: 120
cpu_threads: 1 # for each large job on the CPU

ece_bins: 10
bootstrap_draws: 1000

# How figures and tables look. Changing these measures nothing again.
text_width: 5.5 # inches
curve_form: accuracy # or risk
table_spread: interval # or sd
table_scale: 1

# A recipe is this, then the `training` of the objective, the model and the dataset, and then the
# model's `training_on`. Any of these that you set beats all that are shipped. Last comes the
# method's `training`, since that is what methods are compared by.
training:
  epochs: 200
  batch_size: 128
  learning_rate: 0.01
  momentum: 0.9
  weight_decay: 5.0e-4
  snapshots: [] # epochs whose weights are kept, for loss prediction
  history: 0 # checkpoints that are kept at even steps, for the training-dynamics scores
  compile: false # torch.compile
  bfloat16: false # on a CPU; a GPU uses half precision anyway
  optimiser: sgd
  schedule: cosine
  warm_up: 0 # the share of the steps over which the learning rate first rises
  augmentations: []
  step: plain
  average: null

loss_predictor: &loss_predictor {epochs: 20, batch_size: 128, learning_rate: 1.0e-3}

datasets:
  moons: &moons
    title: Moons, σ = 0.2
    loader: selgap.data.moons:moons
    options: {sigma: 0.2, shifts: true}
    split_titles: {shear: sheared, rotation: rotated, translation: translated}
    training: {epochs: 40, learning_rate: 0.1, weight_decay: 1.0e-4}
    device: cpu
  moons_010: {<<: *moons, title: "Moons, σ = 0.1", options: {sigma: 0.1}}
  moons_033: {<<: *moons, title: "Moons, σ = 0.33", options: {sigma: 0.33}}
  moons_066: {<<: *moons, title: "Moons, σ = 0.66", options: {sigma: 0.66}}
  moons_150: {<<: *moons, title: "Moons, σ = 1.5", options: {sigma: 1.5}}
  digits:
    title: Digits
    loader: selgap.data.digits:digits
    options: {test_share: 0.5}
    validation: 0.3
    training: {epochs: 60, learning_rate: 0.05}
    device: cpu

  cifar10: &cifar10
    title: CIFAR-10
    loader: selgap.data.cifar:cifar10
    approximate_rows: 60000
    approximate_test_share: 0.167
    source: cifar10
    view: {crop: 32, padding: 4, flip: true}
  cifar100: &cifar100
    <<: *cifar10
    title: CIFAR-100
    loader: selgap.data.cifar:cifar100
    source: cifar100
  cifar100_copy: &cifar100_copy {<<: *cifar100, title: "CIFAR-100, reordered copy", source: cifar100_copy}
  stanford_cars: &stanford_cars
    title: StanfordCars
    loader: selgap.data.cars:stanford_cars
    source: stanford_cars
    approximate_rows: 16200
    approximate_test_share: 0.5
    options: {side: 256}
    view: {crop: 224, flip: true}
  camelyon17: &camelyon17
    title: Camelyon17
    loader: selgap.data.camelyon:camelyon17
    source: camelyon17
    approximate_rows: 456000
    approximate_test_share: 0.337
    in_distribution: id_val
    split_titles:
      id_val: "Seen hospitals 0, 3, 4"
      id_val:hospital=0: Seen hospital 0
      id_val:hospital=3: Seen hospital 3
      id_val:hospital=4: Seen hospital 4
      val: New hospital 1
      test: New hospital 2
    view: {crop: 96, padding: 12, flip: true, size: 224}
    training: {epochs: 10}

  # The paper's recipe holds no rows out. Fitted methods are cross-fitted on the test rows, or on
  # Camelyon17's `id_val`.
  cifar10_all: &cifar10_all {<<: *cifar10, validation: 0}
  cifar100_all: {<<: *cifar100, validation: 0}
  cifar100_copy_all: {<<: *cifar100_copy, validation: 0}
  camelyon17_all: {<<: *camelyon17, validation: 0}
  stanford_cars_all:
    <<: *stanford_cars
    validation: 0
    options: &any_origin {side: 256, by_content: true}
    view: &random_resized_crop {crop: 224, flip: true, scale: [0.08, 1]}
  cifar10n_all: {<<: *cifar10_all, title: "CIFAR-10N, worst labels", relabel: cifar10n_worst}

  # Trained on 80%. The other 20% fit the loss predictor and carry the CIFAR-N labels.
  cifar10_80:
    <<: *cifar10
    title: CIFAR-10, 80% of train
    validation: 0.2
    training: &snapshots
      snapshots: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20,
                  30, 40, 50, 60, 70, 80, 90, 100, 110, 120, 130, 140, 150, 160, 170, 180, 190, 200]
  cifar100_80: {<<: *cifar100, title: "CIFAR-100, 80% of train", validation: 0.2, training: *snapshots}
  stanford_cars_80: &stanford_cars_80
    {<<: *stanford_cars, title: "StanfordCars, 80% of train", validation: 0.2, training: *snapshots}
  stanford_cars_80_scaled: {<<: *stanford_cars_80, options: *any_origin, view: *random_resized_crop}

  cifar10_50: {<<: *cifar10, title: "CIFAR-10, 50 epochs", training: {epochs: 50}}
  cifar10_short: &cifar10_short
    <<: *cifar10
    title: CIFAR-10, short runs
    validation: 0.2
    train_rows: 20000
    training: {epochs: 12, snapshots: [1, 2, 4, 8, 12]}
  cifar10n_short: {<<: *cifar10_short, title: "CIFAR-10N, short runs", relabel: cifar10n_worst}
  cifar10n_full: {<<: *cifar10, title: "CIFAR-10N, worst labels", relabel: cifar10n_worst}
  cifar10_open:
    <<: *cifar10
    title: CIFAR-10, four classes unseen
    leave_out: [frog, horse, ship, truck]
    validation: 0.2
    train_rows: 12000
    training: {epochs: 12}

questions:
  arc: &arc
    title: ARC-Challenge
    loader: selgap.data.exams:arc_challenge
    source: arc
    options: {counts: {train: 1119, validation: 299, test: 1172}}
    approximate_rows: 1200
    shots: 25
    shards: 2
  mmlu: &mmlu
    title: MMLU
    loader: selgap.data.exams:mmlu
    source: mmlu
    options: {parts: {shots: dev, train: auxiliary_train, validation: val, test: test}}
    approximate_rows: 14000
    shots: 5
    train_rows: 5000
    shards: 8
  arc_sample:
    <<: [&sample {shots: 0, train_rows: 160, validation_rows: 100, test_rows: 400, shards: 2,
                  leave_out_overlong_for: [flan_t5_small, flan_t5_base]}, *arc]
    title: ARC-Challenge sample
  mmlu_sample:
    <<: [*sample, *mmlu]
    title: MMLU sample
    options: {parts: {test: test}}
  xquad:
    title: XQuAD
    loader: selgap.data.short_answers:squad
    source: xquad
    options: {file: xquad.en.json}
    approximate_rows: 1200
    validation_rows: 400
    shards: 4
    leave_out_overlong_for: [flan_t5_small, flan_t5_base]
    generation: {samples: 10}
  nq_open:
    title: NQ-open
    loader: selgap.data.short_answers:json_lines
    source: nq_open
    options: {file: NQ-open.dev.jsonl}
    approximate_rows: 3600
    validation_rows: 600
    shards: 4
    generation: {samples: 10}

# New inputs for the models of a dataset. Select one with `evaluate_on`.
shifts:
  cifar10c:
    title: CIFAR-10-C
    loader: selgap.data.cifar:cifar10c
    source: cifar10c
    split_titles: &severities
      {severity1: severity 1, severity2: severity 2, severity3: severity 3,
       severity4: severity 4, severity5: severity 5}
  generated:
    title: Generated corruptions
    loader: selgap.data.corruptions:generated
    options: {severities: [1, 3, 5]}
    split_titles: *severities

# Other labels for a dataset's training rows. Select one with the dataset's `relabel`.
relabellings:
  cifar10n_worst:
    title: CIFAR-10N's worst labels
    loader: selgap.data.human_labels:cifar10n_labels
    source: cifar10n
    options: {key: worse_label}

# Votes on, and subsets of, rows that are predicted anyway. Select one with `evaluate_on`.
annotations:
  cifar10h: {title: CIFAR-10H, loader: "selgap.data.human_labels:cifar10h", source: cifar10h}
  cifar10n:
    title: CIFAR-10N
    loader: selgap.data.human_labels:cifar10n
    source: cifar10n
    split_titles: &noisiest
      {all: all held out, noisiest50: noisiest 50%, noisiest25: noisiest 25%, noisiest10: noisiest 10%}
  cifar100n:
    title: CIFAR-100N
    loader: selgap.data.human_labels:cifar100n
    source: cifar100n
    split_titles: *noisiest
  quartiles:
    title: MMLU
    loader: selgap.data.difficulty:quartiles
    judges: [gemma3_4b, gemma3_12b]
    split_titles: &quartiles {easiest25: easiest 25%, noisiest25: noisiest 25%}
  flan_quartiles:
    title: MMLU sample
    loader: selgap.data.difficulty:quartiles
    judges: [flan_t5_small, flan_t5_base]
    split_titles: *quartiles
  mmlu_redux:
    title: MMLU-Redux
    loader: selgap.data.difficulty:mmlu_redux
    source: mmlu_redux
    split_titles: {sound: sound, flawed: flawed}

# `gigaflops`, the counts of parameters, `megabytes` and `approximate_rows` only size requests and estimates.
models:
  logistic:
    title: Logistic regression
    backbone: selgap.vision.models:linear
    gigaflops: [0.0001, 0.003]
    million_parameters: 0.03
    training: {learning_rate: 0.001}
  mlp:
    title: MLP
    backbone: selgap.vision.models:mlp
    gigaflops: [0.0004, 0.02]
    million_parameters: 0.01
    options: {hidden: [64, 64]}
  cnn: &cnn
    title: SimpleCNN
    backbone: selgap.vision.models:simple_cnn
    gigaflops: [0.012, 0.6]
    million_parameters: [0.55, 25.7]
    training: {learning_rate: 0.01, weight_decay: 1.0e-4}
  dropout_cnn: {<<: *cnn, title: SimpleCNN with dropout, options: {dropout: 0.25}}
  batch_norm_cnn: {<<: *cnn, title: SimpleCNN with batch norm, options: {batch_norm: true}}
  resnet18:
    title: ResNet-18
    backbone: selgap.vision.models:resnet
    options: {name: resnet18}
    gigaflops: [1.1, 3.6]
    million_parameters: 11.2
    training_on: &faster_on_cifar
      cifar10: {learning_rate: 0.1}
      cifar100: {learning_rate: 0.1}
      cifar10_all: {learning_rate: 0.1}
      cifar100_all: {learning_rate: 0.1}
      cifar10_80: {learning_rate: 0.1}
      cifar100_80: {learning_rate: 0.1}
      cifar10_short: {learning_rate: 0.1}
  wrn50:
    title: WideResNet-50-2
    backbone: selgap.vision.models:resnet
    options: {name: wide_resnet50_2}
    gigaflops: [7.4, 23]
    million_parameters: 67
    training_on: *faster_on_cifar
  dinov2:
    title: Frozen DINOv2-S
    backbone: selgap.vision.pretrained:HuggingFace
    weights: {huggingface: facebook/dinov2-small, revision: ed25f3a31f01632728cabb09d1542f84ab7b0056}
    frozen: true
    input_size: 70
    gigaflops: [0.2, 12]
    million_parameters: 22
  timm_resnet18: &timm
    title: Fine-tuned timm ResNet-18
    backbone: selgap.vision.pretrained:Timm
    weights: {huggingface: timm/resnet18.a1_in1k, revision: 491b427b45c94c7fb0e78b5474cc919aff584bbf}
    gigaflops: [0.075, 3.6]
    million_parameters: 11.2
    training: {optimiser: adamw, learning_rate: 1.0e-3, weight_decay: 0.05, warm_up: 0.1, history: 0}
    training_on: {cifar10_short: {epochs: 3}}
  timm_resnet18_frozen:
    {<<: *timm, title: Frozen timm ResNet-18, frozen: true, input_size: 64, training: {}, training_on: {}}

language_models:
  gemma3_4b:
    title: Gemma 3 IT 4B
    weights: {huggingface: google/gemma-3-4b-it}
    chat: true
    billion_parameters: 4.3
  gemma3_12b:
    title: Gemma 3 IT 12B
    weights: {huggingface: google/gemma-3-12b-it}
    chat: true
    billion_parameters: 12.2
  # The paper names the instruction-tuned models, but its accuracies are those on these models' card.
  gemma3_4b_pt: {title: Gemma 3 PT 4B, weights: {huggingface: google/gemma-3-4b-pt}, billion_parameters: 4.3}
  gemma3_12b_pt: {title: Gemma 3 PT 12B, weights: {huggingface: google/gemma-3-12b-pt}, billion_parameters: 12.2}
  flan_t5_small:
    title: Flan-T5 small
    weights: {huggingface: google/flan-t5-small, revision: 0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab}
    billion_parameters: 0.08
    gigaflops: 0.05
    batch_tokens: 1024
  flan_t5_base:
    title: Flan-T5 base
    weights: {huggingface: google/flan-t5-base, revision: 7bcac572ce56db69c1ea7c8af255c5d7c9672fc2}
    billion_parameters: 0.25
    gigaflops: 0.18
    batch_tokens: 1024

# The commit that `main` stands for. It is in no address, so for other weights set their `revision`.
commits:
  google/gemma-3-4b-it: 093f9f388b31de276ce2de164bdc2081324b9767
  google/gemma-3-12b-it: 96b6f1eccf38110c56df3a15bffe176da04bfd80

imported_models: {} # files of predictions that join the tables without training

objectives:
  cross_entropy: {definition: "selgap.vision.objectives:CrossEntropy", training: {history: 25}}
  sat:
    definition: selgap.vision.objectives:SelfAdaptive
    options: {momentum: 0.9, warm_up: 0.5}
  gamblers:
    definition: selgap.vision.objectives:DeepGamblers
    options: {reward: 2.2, warm_up: 0.3333}
  selective_net:
    definition: selgap.vision.objectives:SelectiveNet
    options: {coverage: 0.8, penalty: 32}
  selective_net_bn:
    definition: selgap.vision.objectives:NormalisedSelectiveNet
    options: {coverage: 0.8, penalty: 32}
  smoothed_labels: {definition: "selgap.vision.objectives:Smoothed", options: {share: 0.1}}
  bootstrapped_labels:
    definition: selgap.vision.objectives:Bootstrapped
    options: {beta: 0.8, hard: true}
  lora:
    definition: selgap.language.lora:fine_tune
    language: true
    options: {rank: 16, alpha: 32, epochs: 1, batch_size: 8, learning_rate: 2.0e-4}

# The pieces that a recipe, or a method's `prediction`, names. docs/remedies.md has their sources.
optimisers:
  sgd: {definition: "selgap.vision.optimisers:sgd"}
  adamw: {definition: "selgap.vision.optimisers:adamw"}
schedules:
  cosine: {definition: "selgap.vision.optimisers:cosine"}
  constant: {definition: "selgap.vision.optimisers:constant"}
  plateau: {definition: "selgap.vision.optimisers:plateau", options: {start: 0.75, level: 0.5}}
augmentations:
  mixup: {definition: "selgap.vision.augmentations:mixup", options: {alpha: 0.2}}
  cutmix: {definition: "selgap.vision.augmentations:cutmix", options: {alpha: 1.0}}
  rand_augment:
    definition: selgap.vision.augmentations:rand_augment
    options: {operations: 2, magnitude: 9}
steps:
  plain: {definition: "selgap.vision.steps:plain"}
  sam: {definition: "selgap.vision.steps:sam", options: {radius: 0.05}, passes: 2}
averages:
  swa: {definition: "selgap.vision.averages:swa", options: {start: 0.75}}
  ema: {definition: "selgap.vision.averages:ema", options: {start: 0.75, decay: 0.999}}
predictors:
  tta2: {definition: &views "selgap.vision.predictors:views", options: {passes: 2, shift: 0.0625}}
  tta10: {definition: *views, options: {passes: 10, shift: 0.0625}}
  tta34: {definition: *views, options: {passes: 34, shift: 0.0625}}
  dropout: {definition: "selgap.vision.predictors:dropout", options: {passes: 20}}
  checkpoints: {definition: "selgap.vision.predictors:checkpoints", history: true}
  adabn: {definition: "selgap.vision.predictors:adabn", options: {batch_size: 128}, adapts: true}
  tent:
    definition: selgap.vision.predictors:tent
    options: {batch_size: 128, learning_rate: 1.0e-3}
    adapts: true
    passes: 4 # one forward, one backward that counts as two, and AdaBN's

methods:
  msp: {title: MSP}
  temp: {title: TEMP, calibrator: "selgap.analysis.calibrators:temperature"}
  sat: {title: SAT, objective: sat}
  sat_abstain: {title: SAT by abstention, objective: sat, score: keep_odds}
  gamblers: {title: Deep Gamblers, objective: gamblers, score: keep_odds}
  gamblers_tuned:
    title: Deep Gamblers, tuned
    objective: gamblers
    score: keep_odds
    sweep: {objectives.gamblers.options.reward: [2.2, 4, 8]}
  selective_net: {title: SelectiveNet, objective: selective_net, score: keep_odds}
  selective_net_bn: {title: "SelectiveNet, authors' head", objective: selective_net_bn, score: keep_odds}
  de: {title: DE, ensemble: true}
  de_entropy: {title: DE by entropy, ensemble: true, score: "selgap.analysis.scores:negative_entropy"}
  de_information: {title: DE by mutual information, ensemble: true, score: mutual_information}
  de_variation: {title: DE by variation ratio, ensemble: true, score: variation_ratio}
  max_logit: {title: Max logit, score: "selgap.analysis.scores:max_logit"}
  margin: {title: Margin, score: "selgap.analysis.scores:margin"}
  entropy: {title: Entropy, score: "selgap.analysis.scores:negative_entropy"}
  energy: {title: Energy, score: "selgap.analysis.scores:energy"}
  p_norm: {title: p-norm max logit, fit: "selgap.analysis.fitted:p_norm"}
  knn: {title: k-NN distance, fit: "selgap.analysis.features:nearest_neighbour", fit_on: train, options: {k: 10}}
  mahalanobis: {title: Mahalanobis, fit: "selgap.analysis.features:mahalanobis", fit_on: train}
  head:
    title: Correctness head
    fit: selgap.vision.loss_predictor:correctness_head
    options: *loss_predictor
  confidnet:
    title: ConfidNet
    fit: selgap.vision.confidnet:confidnet
    fit_on: train
    options: {epochs: 20, batch_size: 128, learning_rate: 1.0e-3}
  dynamics: {title: Training dynamics, history: true, score: dynamics}
  learned: {title: Learned, history: true, fit: "selgap.analysis.features:learned"}
  learned_final: {title: Learned without history, fit: "selgap.analysis.features:learned"}
  lora: {title: One LoRA member, objective: lora}
  lora_de: {title: DE of LoRA members, objective: lora, ensemble: true}
  isotonic: {title: Isotonic, calibrator: "selgap.analysis.calibrators:isotonic"}
  binning: {title: Binning, calibrator: "selgap.analysis.calibrators:binning", options: {bins: 10}}
  vector: {title: Vector, calibrator: "selgap.analysis.calibrators:vector", options: {penalty: 1.0}}
  dirichlet:
    {title: Dirichlet, calibrator: "selgap.analysis.calibrators:dirichlet", options: {penalty: 1.0}}

  # For generated answers, whose MSP is the probability of the whole answer.
  logprob_mean: {title: Mean log-probability, score: logprob_mean}
  logprob_min: {title: Least log-probability, score: logprob_min}
  agreement: {title: Agreement of samples, score: agreement}
  semantic_entropy: {title: Semantic entropy, score: negative_semantic_entropy}
  p_true: {title: Asking the model, score: p_true}
  learned_answers: {title: Learned from all scores, fit: "selgap.analysis.learned:learned"}

  # The remedies. A method of your own can combine any of these keys, and a score.
  with_mixup: {title: mixup, training: {augmentations: [mixup]}}
  with_cutmix: {title: CutMix, training: {augmentations: [cutmix]}}
  with_rand_augment: {title: RandAugment, training: {augmentations: [rand_augment]}}
  with_distillation: {title: Distilled from DE, teacher: {method: de, temperature: 4, weight: 0.9}}
  with_sam: {title: SAM, training: {step: sam}}
  with_swa: {title: SWA, training: {schedule: plateau, average: swa}}
  with_ema: {title: EMA, training: {schedule: plateau, average: ema}}
  with_smoothing: {title: Label smoothing, objective: smoothed_labels}
  with_bootstrapping: {title: Bootstrapped loss, objective: bootstrapped_labels}
  with_tta2: {title: "TTA, 2 views", prediction: [tta2]}
  with_tta10: {title: "TTA, 10 views", prediction: [tta10]}
  with_tta34: {title: "TTA, 34 views", prediction: [tta34]}
  with_dropout: {title: MC dropout, prediction: [dropout]}
  with_checkpoints: {title: Checkpoint ensemble, prediction: [checkpoints]}
  with_adabn: {title: AdaBN, prediction: [adabn]}
  with_tent: {title: Tent, prediction: [tent]}
  # The candidates for `recommended`. The preset `recipes` compares them on validation rows.
  faster_swa:
    title: Faster rate, SWA
    training: &faster_swa
      {learning_rate: 0.04, weight_decay: 5.0e-4, warm_up: 0.02, schedule: plateau, average: swa}
  faster_swa_tta10: {title: "Faster rate, SWA, 10 views", training: *faster_swa, prediction: [tta10]}
  faster_swa_sam:
    title: Faster rate, SWA, SAM
    training: &faster_swa_sam {<<: *faster_swa, step: sam}
  faster_swa_sam_tta10:
    {title: "Faster rate, SWA, SAM, 10 views", training: *faster_swa_sam, prediction: [tta10]}
  recommended: {title: Recommended, training: *faster_swa, prediction: [tta10]}

claims:
  capacity: {text: More capacity gives a smaller gap., expect: lower}
  noise: {text: More label noise gives a larger gap., expect: higher}
  temperature_ece: {text: Temperature scaling lowers ECE., metric: ece, expect: lower, pairs: [[msp, temp]]}
  temperature_gap:
    text: Temperature scaling leaves the gap alone, to within 10%.
    expect: unchanged
    tolerance: 0.1
    pairs: [[msp, temp]]
  sat: {text: SAT lowers the gap., expect: lower, pairs: [[msp, sat]]}
  ensembles: {text: Ensembles lower the gap., expect: lower, pairs: [[msp, de]]}
  calibrators:
    text: Binning, vector and Dirichlet scaling do not lower the gap.
    expect: not_lower
    pairs: [[msp, binning], [msp, vector], [msp, dirichlet]]
  shift: {text: The gap grows with the severity of shift., expect: higher}
  loss_prediction:
    text: A loss predictor gains less over SAT and DE than over MSP and TEMP.
    metric: advantage
    expect: lower
    pairs: [[msp, sat], [msp, de], [temp, sat], [temp, de]]

# `files` must exist, with their checksums where known, in a local copy or after a download.
# Origins are tried in order. Mirrors come first, since the official hosts are slow or often down.
sources:
  cifar10:
    megabytes: 185
    files:
      cifar-10-batches-bin/data_batch_1.bin: sha1:aadd24acce27caa71bf4b10992e9e7b2d74c2540
      cifar-10-batches-bin/data_batch_2.bin: sha1:c0ba65cce70568cd57b4e03e9ac8d2a5367c1795
      cifar-10-batches-bin/data_batch_3.bin: sha1:1dd00a74ab1d17a6e7d73e185b69dbf31242f295
      cifar-10-batches-bin/data_batch_4.bin: sha1:aab85764eb3584312d3c7f65fd2fd016e36a258e
      cifar-10-batches-bin/data_batch_5.bin: sha1:26e2849e66a845b7f1e4614ae70f4889ae604628
      cifar-10-batches-bin/test_batch.bin: sha1:67eb016db431130d61cd03c7ad570b013799c88c
    origins:
      - downloads:
          https://huggingface.co/datasets/uoft-cs/cifar10/resolve/0b2714987fa478483af9968de7c934580d0bb9a2/plain_text/train-00000-of-00001.parquet: sha256:8428b53a88a11ac374111006708df51469e315a22ac6d66470afd9c78d2ae883
          https://huggingface.co/datasets/uoft-cs/cifar10/resolve/0b2714987fa478483af9968de7c934580d0bb9a2/plain_text/test-00000-of-00001.parquet: null
        unpack: selgap.data.mirrors:cifar10
      - downloads:
          https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz: sha256:c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd
  cifar100:
    megabytes: 185
    files: {cifar-100-binary/train.bin: null, cifar-100-binary/test.bin: null}
    origins:
      - downloads:
          https://huggingface.co/datasets/uoft-cs/cifar100/resolve/aadb3af77e9048adbea6b47c21a81e47dd092ae5/cifar100/train-00000-of-00001.parquet: null
          https://huggingface.co/datasets/uoft-cs/cifar100/resolve/aadb3af77e9048adbea6b47c21a81e47dd092ae5/cifar100/test-00000-of-00001.parquet: null
        unpack: selgap.data.mirrors:cifar100
      - downloads:
          https://www.cs.toronto.edu/~kriz/cifar-100-binary.tar.gz: sha256:58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec
  # The official images and labels, but with 123 images at another position within their class.
  cifar100_copy:
    megabytes: 185
    folder: cifar100
    files:
      cifar-100-binary/train.bin: sha256:083c60b1fb59b5ca9199a1f0549c2c430f13641a7015dd6188258849237d991b
      cifar-100-binary/test.bin: sha256:1801ec491c071262ea53b59db57e868c1221ec975dedbc7168f0ec18cce76290
  cifar10h:
    megabytes: 1
    files: {cifar10h-counts.npy: &counts "sha256:9b36b4550349af56c79083356312eb4af856cc5fd3caf1f669d40b9d0bbb69ff"}
    origins:
      - downloads:
          https://raw.githubusercontent.com/jcpeterson/cifar-10h/48da312b193b82e6939ec20f23d1f09cbdd849c8/data/cifar10h-counts.npy: *counts
      - downloads:
          https://github.com/jcpeterson/cifar-10h/raw/master/data/cifar10h-counts.npy: *counts
  cifar10n:
    megabytes: 3
    folder: cifar_n
    files: {CIFAR-10_human.pt: &cifar10n "sha256:873e69c39cb9b5e97fb6bae2d60bb59b38a5cbc31d2b868f7903dcb2b9dd2310"}
    origins:
      - downloads:
          https://raw.githubusercontent.com/UCSC-REAL/cifar-10-100n/49df7d8a69e355470c77c1c2f2424916325a394b/data/CIFAR-10_human.pt: *cifar10n
  cifar100n:
    megabytes: 2
    folder: cifar_n
    files: {CIFAR-100_human.pt: &cifar100n "sha256:bd2d80409754d420292d622e15e25248ba21e37d27429efac49c8da723f44394"}
    origins:
      - downloads:
          https://raw.githubusercontent.com/UCSC-REAL/cifar-10-100n/49df7d8a69e355470c77c1c2f2424916325a394b/data/CIFAR-100_human.pt: *cifar100n
  cifar10c:
    megabytes: 2900
    files: {CIFAR-10-C/labels.npy: "md5:c439b113295ed5254878798ffe28fd54"}
    origins:
      - downloads:
          https://huggingface.co/datasets/torch-uncertainty/CIFAR-C/resolve/main/CIFAR-10-C.tar: &cifar10c sha256:c72763e101c723b7c507b96205f7e938912a5d587376173b825850cf3cb876a7
      - downloads:
          https://zenodo.org/records/2535967/files/CIFAR-10-C.tar: *cifar10c
  stanford_cars:
    megabytes: 2000
    files:
      cars_train: null
      cars_test: null
      devkit/cars_meta.mat: null
      devkit/cars_train_annos.mat: null
      cars_test_annos_withlabels.mat: null
    origins:
      - downloads:
          https://huggingface.co/datasets/tanganke/stanford_cars/resolve/9abf6cf7d6dfa7b95152a0d6e791ea9435b47a40/data/train-00000-of-00002.parquet: sha256:b35f21fdeda40973f3b3e1d17bd7a0d2baf8ef249777fc0a0ea7c33c63fa718e
          https://huggingface.co/datasets/tanganke/stanford_cars/resolve/9abf6cf7d6dfa7b95152a0d6e791ea9435b47a40/data/train-00001-of-00002.parquet: sha256:b8fc512aac709672c09f17a1b5ee7ae47585894ca52be753cd4e3af726fdef77
          https://huggingface.co/datasets/tanganke/stanford_cars/resolve/9abf6cf7d6dfa7b95152a0d6e791ea9435b47a40/data/test-00000-of-00002.parquet: sha256:ddb15e6a44573203cc1be170be2f05d1e34b22532d37579a6d53cfd05c21485a
          https://huggingface.co/datasets/tanganke/stanford_cars/resolve/9abf6cf7d6dfa7b95152a0d6e791ea9435b47a40/data/test-00001-of-00002.parquet: sha256:22c54046e4beaeb01d4a6daa72a39c5af50feda6850dbf2b0f784cabf865ccaa
        unpack: selgap.data.mirrors:stanford_cars
  camelyon17:
    megabytes: 10700
    files:
      camelyon17_v1.0/metadata.csv: null
      camelyon17_v1.0/patches: null
      camelyon17_v1.0/RELEASE_v1.0.txt: null
    origins:
      - downloads:
          https://huggingface.co/datasets/wltjr1007/Camelyon17-WILDS/resolve/d784d5344ba6c967f83f9f3d9b2f1e2a4d6eb78f/data/train-{00000..00013}-of-00014.parquet: null
          https://huggingface.co/datasets/wltjr1007/Camelyon17-WILDS/resolve/d784d5344ba6c967f83f9f3d9b2f1e2a4d6eb78f/data/validation-{00000..00002}-of-00003.parquet: null
          https://huggingface.co/datasets/wltjr1007/Camelyon17-WILDS/resolve/d784d5344ba6c967f83f9f3d9b2f1e2a4d6eb78f/data/test-{00000..00003}-of-00004.parquet: null
        unpack: selgap.data.mirrors:camelyon17
      - downloads:
          https://worksheets.codalab.org/rest/bundles/0xe45e15f39fb54e9d9e919556af67aabe/contents/blob/: null
        unpack: selgap.data.archives:unpack_camelyon17
  arc:
    megabytes: 2
    files:
      ARC-V1-Feb2018-2/ARC-Challenge/ARC-Challenge-Train.jsonl: null
      ARC-V1-Feb2018-2/ARC-Challenge/ARC-Challenge-Dev.jsonl: null
      ARC-V1-Feb2018-2/ARC-Challenge/ARC-Challenge-Test.jsonl: null
    origins:
      - downloads:
          https://huggingface.co/datasets/allenai/ai2_arc/resolve/210d026faf9955653af8916fad021475a3f00453/ARC-Challenge/train-00000-of-00001.parquet: sha256:e488c1587ffdcfc8443f916c53488a95cd471c5790e0746c6bfe4cecf20962cb
          https://huggingface.co/datasets/allenai/ai2_arc/resolve/210d026faf9955653af8916fad021475a3f00453/ARC-Challenge/validation-00000-of-00001.parquet: sha256:395a5c88d1580d69855fbaee9450270578df1ad5af6259771cd0a42c20e99f05
          https://huggingface.co/datasets/allenai/ai2_arc/resolve/210d026faf9955653af8916fad021475a3f00453/ARC-Challenge/test-00000-of-00001.parquet: sha256:62f03257e737aed263f55c6abf87c7bb0028a44a6bdd2a26eb1279eb42c1d1e9
        unpack: selgap.data.mirrors:arc
      - downloads:
          https://ai2-public-datasets.s3-us-west-2.amazonaws.com/arc/ARC-V1-Feb2018.zip: sha256:6d2d5ab50b2ceec6ba5f79c921be77cf2de712ea25a2b3f4fff3acc101cecfa0
        unpack: selgap.data.archives:unpack_arc
  mmlu:
    megabytes: 166
    files: {data/dev: null, data/test: null}
    origins:
      - downloads:
          https://huggingface.co/datasets/cais/mmlu/resolve/c30699e8356da336a370243923dbaf21066bb9fe/data.tar: &mmlu_tar sha256:bec563ba4bac1d6aaf04141cd7d1605d7a5ca833e38f994051e818489592989b
      - downloads:
          https://people.eecs.berkeley.edu/~hendrycks/data.tar: *mmlu_tar
  xquad:
    megabytes: 1
    files: {xquad.en.json: &xquad_file "sha256:e4c57d1c9143aaa1c5d265ba5987a65f4e69528d2a98f29d6e75019b10344f29"}
    origins:
      - downloads:
          https://raw.githubusercontent.com/google-deepmind/xquad/7d30520c717524000f0d9d2f9c10a069acd9d285/xquad.en.json: *xquad_file
  nq_open:
    megabytes: 1
    files: {NQ-open.dev.jsonl: &nq_open_file "sha256:f15567f38099f3615f5b8a685c0aef449c11ad90d3da3735e8d1b98115b40616"}
    origins:
      - downloads:
          https://raw.githubusercontent.com/google-research-datasets/natural-questions/fb26a3073b1fe636c97302890a27b491d6530130/nq_open/NQ-open.dev.jsonl: *nq_open_file
  mmlu_redux:
    megabytes: 3
    files: {mmlu_redux_annotations.csv.gz: null}
    origins:
      - repository: edinburgh-dawg/mmlu-redux-2.0
        revision: 372ea425445d51e1ba1188c56e5e893f8138621f
        unpack: selgap.data.mirrors:mmlu_redux
