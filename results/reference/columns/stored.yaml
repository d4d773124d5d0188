# The part of the preset `columns` whose runs are stored here. `make reference` builds it.

presets:
  columns_stored:
    description: SimpleCNN on CIFAR-10 at full size, from the stored runs.
    seeds: 2
    figures:
      figure5:
        caption: >-
          Curves, and reliability before and after temperature scaling. A marker's area follows the
          share of rows in its bin.
        rows:
          - - {plot: curves, <<: &full {datasets: [cifar10], models: [cnn]}, methods: [msp, temp, learned]}
            - {plot: reliability, each: methods, <<: *full, methods: [msp, temp]}
      budget:
        caption: Each model's gap, split with the help of witnesses, which are the other seeds.
        rows: [[{plot: witnessed, <<: *full}]]
    tables:
      table2:
        arrangement: paper
        caption: SimpleCNN with and without temperature scaling.
        select: [{<<: *full, methods: [msp, temp]}]
      leaderboard:
        caption: The methods that need no further training. Only TEMP and the views change the ECE.
        metrics: [accuracy, eaurc, naurc, augrc, auroc, ece]
        against: msp
        select:
          - <<: *full
            methods: [msp, temp, max_logit, margin, entropy, energy, p_norm, knn, mahalanobis, head,
                      confidnet, dynamics, learned_final, learned, with_tta10]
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
