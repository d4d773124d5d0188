# The preset of the stored runs that hold out a tenth of the training images. `make reference` replays it.
# They stand in for the runs of `columns` that are not stored: those on CIFAR-100, and SAT and `recommended` with their baselines.

# The archives hold no features, so these two keep the settings that they were measured with.
methods:
  knn: {title: "k-NN distance, 10 neighbours", options: {k: 10}}
  confidnet: {title: "ConfidNet, on the training rows", fit_on: train, options: {learning_rate: 1.0e-3}}

presets:
  held_out:
    description: SimpleCNN at full size on CIFAR-10 and CIFAR-100, with a tenth of the training images held out.
      Our copy of CIFAR-100 has 123 images in another order.
    fewer_seeds: {sat: 2, recommended: 1}
    fewer_seeds_on: {cifar100_copy: {sat: 1}}
    figures:
      figure5:
        caption: The four methods. The top row shows their curves, and the bottom row their reliability diagrams,
          where a marker's area follows the share of examples in its bin.
        rows:
          - [{plot: curves, each: datasets, <<: &both {datasets: [cifar10, cifar100_copy], models: [cnn]}, methods: &four [msp, temp, sat, de]}]
          - [{plot: reliability, each: datasets, <<: *both, methods: *four}]
      budget:
        caption: The model's gap, split with the help of witnesses, which are the other seeds.
        rows: [[{plot: witnessed, <<: &hundred {datasets: [cifar100_copy], models: [cnn]}}]]
    tables:
      table1:
        arrangement: paper
        caption: SimpleCNN under the four methods.
        select: [{<<: *hundred, methods: &five [msp, temp, sat, sat_abstain, de]}]
      table2:
        arrangement: paper
        caption: SimpleCNN under the four methods.
        select: [{<<: &ten {datasets: [cifar10], models: [cnn]}, methods: *five}]
      leaderboard:
        caption: The methods that need no further training. Only TEMP and the views change the ECE.
        metrics: [accuracy, eaurc, naurc, augrc, auroc, ece]
        drop: [naurc, augrc]
        against: msp
        select:
          - <<: *hundred
            methods: [msp, temp, max_logit, margin, entropy, energy, p_norm, knn, mahalanobis, head,
                      confidnet, dynamics, learned_final, learned, with_tta10]
      recommended:
        caption: The methods that need one training, beside one plain model (MSP) and the ensemble (DE).
        metrics: [accuracy, aurc, eaurc]
        against: [msp, de]
        changes: [eaurc, aurc, accuracy]
        drop: [aurc_change, accuracy_change]
        select: [{<<: *ten, methods: [recommended, with_tta10, learned]}]
      budget:
        caption: The budget from witnesses, which are the other seeds. Its two terms and what is left over add up
          to the E-AURC.
        of: witness
        metrics: [eaurc, witnessed_ranking, witnessed_capacity, witnessed_left]
        select: [*hundred]
    claims:
      temperature_ece: [*hundred]
      temperature_gap: [*hundred]
      sat: [*both]
      ensembles: [*hundred]
      calibrators: [*hundred]
      training_ece: [*both]
