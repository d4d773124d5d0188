# What can be run. presets.yaml says what each preset does run, and sources.yaml has the URLs.
# Override any key with `--config` or `--configfile`: mappings are merged, lists replaced.

preset: quick
seeds: null # the number of seeds, in place of the preset's
device: null # cpu or cuda, in place of the preset's
ensembles: 1 # each further ensemble trains as many more seeds
exclude: [] # sources, datasets, shifts, annotations, models or methods whose cells are "not run"
compare: [] # further methods for every leaderboard, which is any table with `against`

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
maths: false # whether $...$ in a title or caption is LaTeX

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

  clinc150:
    title: CLINC150
    loader: selgap.data.texts:clinc150
    source: clinc150
    leave_out: [oos]
    split_titles: {test: with out-of-scope queries, "test:scope=inside": in scope}
    approximate_rows: 23700
    approximate_test_share: 0.23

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
  generated_by_kind:
    title: One generated corruption
    loader: selgap.data.corruptions:one_kind
    options: {severity: 3}
    split_titles:
      {noise: noise, impulses: impulses, blur: blur, contrast: contrast, brightness: brightness, jpeg: JPEG}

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
  minilm: &minilm
    title: Fine-tuned MiniLM
    backbone: selgap.vision.texts:Encoder
    weights: {huggingface: sentence-transformers/all-MiniLM-L6-v2, revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41}
    million_parameters: 22.7
    training:
      {epochs: 3, batch_size: 32, optimiser: adamw, learning_rate: 1.0e-4, weight_decay: 0.01, warm_up: 0.1, history: 0}
  minilm_frozen: {<<: *minilm, title: Frozen MiniLM, frozen: true, training: {epochs: 30, history: 0}}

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

# Files of predictions, which join the tables without training. These are the preset `zoo`'s.
imported_models:
  abe_resnet18:
    title: ResNet-18 (Abe)
    source: zoo_abe
    titles: {cifar10_1: CIFAR-10.1}
    files:
      cifar10:
        test: [seed0_test.npy, seed1_test.npy, seed2_test.npy, seed3_test.npy, seed4_test.npy]
        cifar10_1:
          [seed0_cifar10_1.npy, seed1_cifar10_1.npy, seed2_cifar10_1.npy, seed3_cifar10_1.npy, seed4_cifar10_1.npy]
    labels: {cifar10: {test: test_labels.npy, cifar10_1: cifar10_1_labels.npy}}
  mukhoti_resnet50:
    title: ResNet-50 (Mukhoti)
    source: zoo_mukhoti
    files:
      cifar10: {test: cifar10_resnet50/test_logits.npy, validation: cifar10_resnet50/val_logits.npy}
    labels:
      cifar10: {test: cifar10_resnet50/test_labels.npy, validation: cifar10_resnet50/val_labels.npy}
  mukhoti_wide_resnet:
    title: WideResNet (Mukhoti)
    source: zoo_mukhoti
    files:
      cifar10: {test: cifar10_wide_resnet/test_logits.npy, validation: cifar10_wide_resnet/val_logits.npy}
      cifar100: {test: cifar100_wide_resnet/test_logits.npy, validation: cifar100_wide_resnet/val_logits.npy}
    labels:
      cifar10: {test: cifar10_wide_resnet/test_labels.npy, validation: cifar10_wide_resnet/val_labels.npy}
      cifar100: {test: cifar100_wide_resnet/test_labels.npy, validation: cifar100_wide_resnet/val_labels.npy}
  # Each of these three has its rows in an order of its own, so they cannot be paired or ensembled.
  chen_resnet20:
    title: ResNet-20 (Chen)
    source: zoo_chen
    files: {cifar10: {test: cifar10_resnet-20/scores.npy}, cifar100: {test: cifar100_resnet-20/scores.npy}}
    labels: {cifar10: {test: cifar10_resnet-20/targets.npy}, cifar100: {test: cifar100_resnet-20/targets.npy}}
  chen_vgg19:
    title: VGG-19 (Chen)
    source: zoo_chen
    files: {cifar10: {test: cifar10_vgg19_bn/scores.npy}}
    labels: {cifar10: {test: cifar10_vgg19_bn/targets.npy}}
  chen_repvgg:
    title: RepVGG-A2 (Chen)
    source: zoo_chen
    files: {cifar10: {test: cifar10_repvgg_a2/scores.npy}, cifar100: {test: cifar100_repvgg_a2/scores.npy}}
    labels: {cifar10: {test: cifar10_repvgg_a2/targets.npy}, cifar100: {test: cifar100_repvgg_a2/targets.npy}}
  timm_mobilenet: &imagenet
    title: MobileNetV3
    source: zoo_imagenet
    titles: {imagenet: ImageNet}
    files: {imagenet: {test: mobilenetv3_large_100.csv}}
  timm_efficientnet: {<<: *imagenet, title: EfficientNet-B3, files: {imagenet: {test: efficientnet_b3a.csv}}}
  timm_senet: {<<: *imagenet, title: SENet-154, files: {imagenet: {test: gluon_senet154.csv}}}
  gemma3_4b_logged:
    title: Gemma 3 IT 4B, no shots
    source: zoo_gemma3_4b_it
    titles: {mmlu_stem: MMLU STEM}
    files: {mmlu_stem: {test: .}}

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

# These come beside msp, margin, entropy, max_logit, energy and p_norm, which are the audit's scores
# too, and stand in analysis/score_table.py.
methods:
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
  knn: {title: k-NN distance, fit: "selgap.analysis.features:nearest_neighbour", fit_on: train, options: {k: 50}}
  mahalanobis: {title: Mahalanobis, fit: "selgap.analysis.features:mahalanobis", fit_on: train}
  relative_mahalanobis:
    {title: Relative Mahalanobis, fit: "selgap.analysis.features:relative_mahalanobis", fit_on: train}
  vim: {title: ViM, fit: "selgap.analysis.last_layer:vim", fit_on: train, last_layer: true}
  react:
    {title: ReAct, fit: "selgap.analysis.last_layer:react", fit_on: train, last_layer: true, options: {percentile: 90}}
  head:
    title: Correctness head
    fit: selgap.vision.loss_predictor:correctness_head
    options: *loss_predictor
  confidnet:
    title: ConfidNet
    fit: selgap.vision.confidnet:confidnet
    options: {epochs: 20, batch_size: 128, learning_rate: 1.0e-4}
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
  recommended_2: {title: "Recommended, 2 views", training: *faster_swa, prediction: [tta2]}
  recommended_1: {title: "Recommended, 1 view", training: *faster_swa}

# These come beside the built-in ones, and are measured only where a table or a claim names them.
metrics:
  risk_at_80:
    title: Risk at 80% coverage
    definition: selgap.analysis.operating:risk_at_coverage
    options: {coverage: 0.8}
    <<: &error_rate {better: lower, is_share: true}
  coverage_at_5:
    title: Coverage at 5% risk
    definition: selgap.analysis.operating:coverage_at_risk
    options: {risk: 0.05}
    <<: &share {better: higher, is_share: true}
  fpr95:
    title: FPR at 95% TPR
    definition: selgap.analysis.operating:false_positive_rate
    options: {true_rate: 0.95}
    <<: *error_rate
  outside_fpr95:
    title: Detection FPR at 95% TPR
    definition: selgap.analysis.operating:outside_false_positive_rate
    options: {true_rate: 0.95}
    <<: *error_rate
  inside_accuracy:
    {title: Accuracy inside, definition: &inside "selgap.analysis.operating:inside_area", options: {area: accuracy}, <<: *share}
  inside_eaurc: {title: E-AURC inside, definition: *inside, options: {area: eaurc}, <<: *error_rate}

claims:
  capacity: {text: More capacity gives a smaller gap., expect: lower, source: &paper Rabanser and Papernot (2025)}
  noise: {text: More label noise gives a larger gap., expect: higher, source: *paper}
  temperature_ece:
    {text: Temperature scaling lowers ECE., metric: ece, expect: lower, pairs: [[msp, temp]], source: *paper}
  temperature_gap:
    text: Temperature scaling leaves the gap alone, to within 10%.
    expect: unchanged
    tolerance: 0.1
    pairs: [[msp, temp]]
    source: *paper
  sat: {text: SAT lowers the gap., expect: lower, pairs: [[msp, sat]], source: *paper}
  ensembles: {text: Ensembles lower the gap., expect: lower, pairs: [[msp, de]], source: *paper}
  calibrators:
    text: Binning, vector and Dirichlet scaling do not lower the gap.
    expect: not_lower
    pairs: [[msp, binning], [msp, vector], [msp, dirichlet]]
    source: *paper
  shift: {text: The gap grows with the severity of shift., expect: higher, source: *paper}
  loss_prediction:
    text: A loss predictor gains less over SAT and DE than over MSP and TEMP.
    metric: advantage
    expect: lower
    pairs: [[msp, sat], [msp, de], [temp, sat], [temp, de]]
    source: *paper
  training_ece:
    {text: SAT and ensembles lower ECE., metric: ece, expect: lower, pairs: [[msp, sat], [msp, de]], source: *paper}
