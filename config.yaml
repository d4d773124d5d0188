# What can be run. presets.yaml says what each preset does run.
# Override any key with `--config` or `--configfile`: mappings are merged, lists replaced.

preset: quick
seeds: null # the number of seeds, in place of the preset's
device: null # cpu or cuda, in place of the preset's
ensembles: 1 # each further ensemble trains as many more seeds
exclude: [] # sources, datasets, shifts, annotations, models or methods whose cells are "not run"

data_folders: [] # searched after those in SELGAP_DATA, before any download
offline: false # never download
download_retries: 2
checkpoint_seconds: 120

ece_bins: 10
bootstrap_draws: 1000

# A recipe is this, then the `training` of the objective, the model and the dataset, and last the
# model's `training_on`.
training:
  epochs: 200
  batch_size: 128
  learning_rate: 0.01
  momentum: 0.9
  weight_decay: 5.0e-4
  snapshots: [] # epochs whose weights are kept, for loss prediction
  history: 0 # checkpoints that are kept at even steps, for the training-dynamics scores
  compile: false # torch.compile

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
    source: cifar10
    view: {crop: 32, padding: 4, flip: true}
  cifar100: &cifar100
    <<: *cifar10
    title: CIFAR-100
    loader: selgap.data.cifar:cifar100
    source: cifar100
  stanford_cars: &stanford_cars
    title: StanfordCars
    loader: selgap.data.cars:stanford_cars
    source: stanford_cars
    approximate_rows: 16000
    options: {side: 256}
    view: {crop: 224, flip: true}
  camelyon17:
    title: Camelyon17
    loader: selgap.data.camelyon:camelyon17
    source: camelyon17
    approximate_rows: 456000
    in_distribution: id_val
    split_titles:
      id_val: "id_val: hospitals 0, 3, 4"
      id_val:hospital=0: "id_val: hospital 0"
      id_val:hospital=3: "id_val: hospital 3"
      id_val:hospital=4: "id_val: hospital 4"
      val: "val: hospital 1"
      test: "test: hospital 2"
    view: {crop: 96, padding: 12, flip: true, size: 224}
    training: {epochs: 10}

  # Trained on 80%. The other 20% fit the loss predictor and carry the CIFAR-N labels.
  cifar10_80:
    <<: *cifar10
    title: CIFAR-10, 80% of train
    validation: 0.2
    training: &snapshots
      snapshots: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20,
                  30, 40, 50, 60, 70, 80, 90, 100, 110, 120, 130, 140, 150, 160, 170, 180, 190, 200]
  cifar100_80: {<<: *cifar100, title: "CIFAR-100, 80% of train", validation: 0.2, training: *snapshots}
  stanford_cars_80:
    {<<: *stanford_cars, title: "StanfordCars, 80% of train", validation: 0.2, training: *snapshots}

  cifar10_short:
    <<: *cifar10
    title: CIFAR-10, short runs
    validation: 0.2
    train_rows: 20000
    training: {epochs: 12, snapshots: [1, 2, 4, 8, 12]}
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
  mmlu_redux: {title: MMLU-Redux, loader: "selgap.data.difficulty:mmlu_redux", source: mmlu_redux}

# `gigaflops`, `billion_parameters` and `approximate_rows` only size requests and estimates.
models:
  logistic:
    title: Logistic regression
    backbone: selgap.vision.models:linear
    gigaflops: [0.0001, 0.003]
    training: {learning_rate: 0.001}
  mlp:
    title: MLP
    backbone: selgap.vision.models:mlp
    gigaflops: [0.0004, 0.02]
    options: {hidden: [64, 64]}
  cnn:
    title: SimpleCNN
    backbone: selgap.vision.models:simple_cnn
    gigaflops: [0.012, 0.6]
    training: {learning_rate: 0.01, weight_decay: 1.0e-4}
  resnet18:
    title: ResNet-18
    backbone: selgap.vision.models:resnet
    options: {name: resnet18}
    gigaflops: [1.1, 3.6]
    training_on: &faster_on_cifar
      cifar10: {learning_rate: 0.1}
      cifar100: {learning_rate: 0.1}
      cifar10_80: {learning_rate: 0.1}
      cifar100_80: {learning_rate: 0.1}
      cifar10_short: {learning_rate: 0.1}
  wrn50:
    title: WideResNet-50-2
    backbone: selgap.vision.models:resnet
    options: {name: wide_resnet50_2}
    gigaflops: [7.4, 23]
    training_on: *faster_on_cifar
  dinov2:
    title: Frozen DINOv2-S
    backbone: selgap.vision.pretrained:HuggingFace
    weights: {huggingface: facebook/dinov2-small, revision: ed25f3a31f01632728cabb09d1542f84ab7b0056}
    frozen: true
    input_size: 70
    gigaflops: [0.2, 12]

language_models:
  gemma3_4b: {title: Gemma 3 IT 4B, weights: {huggingface: google/gemma-3-4b-it}, chat: true, billion_parameters: 4.3}
  gemma3_12b: {title: Gemma 3 IT 12B, weights: {huggingface: google/gemma-3-12b-it}, chat: true, billion_parameters: 12.2}
  flan_t5_small:
    title: Flan-T5 small
    weights: {huggingface: google/flan-t5-small, revision: 0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab}
    billion_parameters: 0.08
    batch_tokens: 1024
  flan_t5_base:
    title: Flan-T5 base
    weights: {huggingface: google/flan-t5-base, revision: 7bcac572ce56db69c1ea7c8af255c5d7c9672fc2}
    billion_parameters: 0.25
    batch_tokens: 1024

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
  lora:
    definition: selgap.language.lora:fine_tune
    language: true
    options: {rank: 16, alpha: 32, epochs: 1, batch_size: 8, learning_rate: 2.0e-4}

methods:
  msp: {title: MSP}
  temp: {title: TEMP, calibrator: "selgap.analysis.calibrators:temperature"}
  sat: {title: SAT, objective: sat}
  sat_abstain: {title: SAT by abstention, objective: sat, score: keep_odds}
  gamblers: {title: Deep Gamblers, objective: gamblers, score: keep_odds}
  selective_net: {title: SelectiveNet, objective: selective_net, score: keep_odds}
  de: {title: DE, ensemble: true}
  de_entropy: {title: DE by entropy, ensemble: true, score: "selgap.analysis.scores:negative_entropy"}
  de_information: {title: DE by mutual information, ensemble: true, score: mutual_information}
  de_variation: {title: DE by variation ratio, ensemble: true, score: variation_ratio}
  max_logit: {title: Max logit, score: "selgap.analysis.scores:max_logit"}
  margin: {title: Margin, score: "selgap.analysis.scores:margin"}
  entropy: {title: Entropy, score: "selgap.analysis.scores:negative_entropy"}
  energy: {title: Energy, score: "selgap.analysis.scores:energy"}
  p_norm: {title: p-norm max logit, fit: "selgap.analysis.fitted:p_norm"}
  knn: {title: k-NN distance, fit: "selgap.analysis.features:nearest_neighbour", options: {k: 10}}
  mahalanobis: {title: Mahalanobis, fit: "selgap.analysis.features:mahalanobis"}
  head:
    title: Correctness head
    fit: selgap.vision.loss_predictor:correctness_head
    options: *loss_predictor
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
sources:
  cifar10:
    files:
      cifar-10-batches-bin/data_batch_1.bin: sha1:aadd24acce27caa71bf4b10992e9e7b2d74c2540
      cifar-10-batches-bin/data_batch_2.bin: sha1:c0ba65cce70568cd57b4e03e9ac8d2a5367c1795
      cifar-10-batches-bin/data_batch_3.bin: sha1:1dd00a74ab1d17a6e7d73e185b69dbf31242f295
      cifar-10-batches-bin/data_batch_4.bin: sha1:aab85764eb3584312d3c7f65fd2fd016e36a258e
      cifar-10-batches-bin/data_batch_5.bin: sha1:26e2849e66a845b7f1e4614ae70f4889ae604628
      cifar-10-batches-bin/test_batch.bin: sha1:67eb016db431130d61cd03c7ad570b013799c88c
    origins:
      - downloads:
          https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz: sha256:c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd
      - downloads:
          https://huggingface.co/datasets/uoft-cs/cifar10/resolve/0b2714987fa478483af9968de7c934580d0bb9a2/plain_text/train-00000-of-00001.parquet: sha256:8428b53a88a11ac374111006708df51469e315a22ac6d66470afd9c78d2ae883
          https://huggingface.co/datasets/uoft-cs/cifar10/resolve/0b2714987fa478483af9968de7c934580d0bb9a2/plain_text/test-00000-of-00001.parquet: null
        unpack: selgap.data.mirrors:cifar10
  cifar100:
    files: {cifar-100-binary/train.bin: null, cifar-100-binary/test.bin: null}
    origins:
      - downloads:
          https://www.cs.toronto.edu/~kriz/cifar-100-binary.tar.gz: sha256:58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec
      - downloads:
          https://huggingface.co/datasets/uoft-cs/cifar100/resolve/aadb3af77e9048adbea6b47c21a81e47dd092ae5/cifar100/train-00000-of-00001.parquet: null
          https://huggingface.co/datasets/uoft-cs/cifar100/resolve/aadb3af77e9048adbea6b47c21a81e47dd092ae5/cifar100/test-00000-of-00001.parquet: null
        unpack: selgap.data.mirrors:cifar100
  cifar10h:
    files: {cifar10h-counts.npy: &counts "sha256:9b36b4550349af56c79083356312eb4af856cc5fd3caf1f669d40b9d0bbb69ff"}
    origins:
      - downloads:
          https://raw.githubusercontent.com/jcpeterson/cifar-10h/48da312b193b82e6939ec20f23d1f09cbdd849c8/data/cifar10h-counts.npy: *counts
      - downloads:
          https://github.com/jcpeterson/cifar-10h/raw/master/data/cifar10h-counts.npy: *counts
  cifar10n:
    folder: cifar_n
    files: {CIFAR-10_human.pt: &cifar10n "sha256:873e69c39cb9b5e97fb6bae2d60bb59b38a5cbc31d2b868f7903dcb2b9dd2310"}
    origins:
      - downloads:
          https://raw.githubusercontent.com/UCSC-REAL/cifar-10-100n/49df7d8a69e355470c77c1c2f2424916325a394b/data/CIFAR-10_human.pt: *cifar10n
  cifar100n:
    folder: cifar_n
    files: {CIFAR-100_human.pt: &cifar100n "sha256:bd2d80409754d420292d622e15e25248ba21e37d27429efac49c8da723f44394"}
    origins:
      - downloads:
          https://raw.githubusercontent.com/UCSC-REAL/cifar-10-100n/49df7d8a69e355470c77c1c2f2424916325a394b/data/CIFAR-100_human.pt: *cifar100n
  cifar10c:
    files: {CIFAR-10-C/labels.npy: "md5:c439b113295ed5254878798ffe28fd54"}
    origins:
      - downloads:
          https://zenodo.org/records/2535967/files/CIFAR-10-C.tar: &cifar10c sha256:c72763e101c723b7c507b96205f7e938912a5d587376173b825850cf3cb876a7
      - downloads:
          https://huggingface.co/datasets/torch-uncertainty/CIFAR-C/resolve/main/CIFAR-10-C.tar: *cifar10c
  stanford_cars:
    files:
      cars_train: null
      cars_test: null
      devkit/cars_meta.mat: null
      devkit/cars_train_annos.mat: null
      cars_test_annos_withlabels.mat: null
    origins:
      - downloads:
          https://huggingface.co/datasets/tanganke/stanford_cars/resolve/9abf6cf7d6dfa7b95152a0d6e791ea9435b47a40/data/train-{00000..00001}-of-00002.parquet: null
          https://huggingface.co/datasets/tanganke/stanford_cars/resolve/9abf6cf7d6dfa7b95152a0d6e791ea9435b47a40/data/test-{00000..00001}-of-00002.parquet: null
        unpack: selgap.data.mirrors:stanford_cars
  camelyon17:
    files:
      camelyon17_v1.0/metadata.csv: null
      camelyon17_v1.0/patches: null
      camelyon17_v1.0/RELEASE_v1.0.txt: null
    origins:
      - downloads:
          https://worksheets.codalab.org/rest/bundles/0xe45e15f39fb54e9d9e919556af67aabe/contents/blob/: null
        unpack: selgap.data.archives:unpack_camelyon17
      - downloads:
          https://huggingface.co/datasets/wltjr1007/Camelyon17-WILDS/resolve/d784d5344ba6c967f83f9f3d9b2f1e2a4d6eb78f/data/train-{00000..00013}-of-00014.parquet: null
          https://huggingface.co/datasets/wltjr1007/Camelyon17-WILDS/resolve/d784d5344ba6c967f83f9f3d9b2f1e2a4d6eb78f/data/validation-{00000..00002}-of-00003.parquet: null
          https://huggingface.co/datasets/wltjr1007/Camelyon17-WILDS/resolve/d784d5344ba6c967f83f9f3d9b2f1e2a4d6eb78f/data/test-{00000..00003}-of-00004.parquet: null
        unpack: selgap.data.mirrors:camelyon17
  arc:
    files:
      ARC-V1-Feb2018-2/ARC-Challenge/ARC-Challenge-Train.jsonl: null
      ARC-V1-Feb2018-2/ARC-Challenge/ARC-Challenge-Dev.jsonl: null
      ARC-V1-Feb2018-2/ARC-Challenge/ARC-Challenge-Test.jsonl: null
    origins:
      - downloads:
          https://huggingface.co/datasets/allenai/ai2_arc/resolve/210d026faf9955653af8916fad021475a3f00453/ARC-Challenge/train-00000-of-00001.parquet: null
          https://huggingface.co/datasets/allenai/ai2_arc/resolve/210d026faf9955653af8916fad021475a3f00453/ARC-Challenge/validation-00000-of-00001.parquet: sha256:395a5c88d1580d69855fbaee9450270578df1ad5af6259771cd0a42c20e99f05
          https://huggingface.co/datasets/allenai/ai2_arc/resolve/210d026faf9955653af8916fad021475a3f00453/ARC-Challenge/test-00000-of-00001.parquet: sha256:62f03257e737aed263f55c6abf87c7bb0028a44a6bdd2a26eb1279eb42c1d1e9
        unpack: selgap.data.mirrors:arc
      - downloads:
          https://ai2-public-datasets.s3-us-west-2.amazonaws.com/arc/ARC-V1-Feb2018.zip: sha256:6d2d5ab50b2ceec6ba5f79c921be77cf2de712ea25a2b3f4fff3acc101cecfa0
        unpack: selgap.data.archives:unpack_arc
  mmlu:
    files: {data/dev: null, data/test: null}
    origins:
      - downloads:
          https://people.eecs.berkeley.edu/~hendrycks/data.tar: &mmlu_tar sha256:bec563ba4bac1d6aaf04141cd7d1605d7a5ca833e38f994051e818489592989b
      - downloads:
          https://huggingface.co/datasets/cais/mmlu/resolve/c30699e8356da336a370243923dbaf21066bb9fe/data.tar: *mmlu_tar
  mmlu_redux:
    files: {mmlu_redux_annotations.csv.gz: null}
    origins: [{repository: edinburgh-dawg/mmlu-redux-2.0, unpack: "selgap.data.mirrors:mmlu_redux"}]
