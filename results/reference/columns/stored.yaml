# The part of the preset `columns` whose runs are stored here. `make reference` builds it.

presets:
  columns_stored:
    description: SimpleCNN on CIFAR-10 at full size, from the stored runs.
    seeds: 5
    fewer_seeds: {sat: 2, recommended: 1}
    figures:
      figure5:
        caption: >-
          Curves and reliability of one model, before and after temperature scaling, of SAT, and of
          the ensemble. A marker's area follows the share of rows in its bin.
        rows:
          - [{plot: curves, each: methods, <<: &full {datasets: [cifar10], models: [cnn]}, methods: &four [msp, temp, sat, de]}]
          - [{plot: reliability, each: methods, <<: *full, methods: *four}]
      budget:
        caption: Each model's gap, split with the help of witnesses, which are the other seeds.
        rows: [[{plot: witnessed, <<: *full}]]
    tables:
      table2:
        arrangement: paper
        caption: SimpleCNN under the four methods.
        select: [{<<: *full, methods: [msp, temp, sat, sat_abstain, de]}]
      leaderboard:
        caption: The methods that need no further training. Only TEMP and the views change the ECE.
        metrics: [accuracy, eaurc, naurc, augrc, auroc, ece]
        against: msp
        select:
          - <<: *full
            methods: [msp, temp, max_logit, margin, entropy, energy, p_norm, knn, mahalanobis, head,
                      confidnet, dynamics, learned_final, learned, with_tta10]
      one_training:
        caption: The methods that need one training, beside one plain model (MSP) and the ensemble (DE).
        metrics: [accuracy, aurc, eaurc]
        against: [msp, de]
        changes: [eaurc, aurc, accuracy]
        select: [{<<: *full, methods: [recommended, with_tta10, learned]}]
      budget:
        caption: >-
          The budget from witnesses, which are the other seeds. Its two terms and what is left over
          add up to the E-AURC.
        of: witness
        metrics: [eaurc, witnessed_ranking, witnessed_capacity, witnessed_left]
        select: [*full]
    claims:
      temperature_ece: [*full]
      temperature_gap: [*full]
      sat: [*full]
      ensembles: [*full]
