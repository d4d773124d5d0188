# The presets of the stored runs that hold out a tenth of the training images. `make reference` replays them.

# The archives hold no features, so these two keep the settings that they were measured with.
methods:
  knn: {title: "k-NN distance, 10 neighbours", options: {k: 10}}
  confidnet: {title: "ConfidNet, on the training rows", fit_on: train, options: {learning_rate: 1.0e-3}}

presets:
  held_out:
    description: SimpleCNN at full size on CIFAR-10 and CIFAR-100, with a tenth of the training images held out.
      Our copy of CIFAR-100 has 123 images in another order.
    fewer_seeds: {sat: 2, recommended: 1}
    fewer_seeds_on:
      cifar100_copy: {sat: 1}
    figures:
      figure5:
        caption: The four methods. The top row shows their curves, and the bottom row their reliability diagrams,
          where a marker's area follows the share of examples in its bin.
        rows:
        - - datasets: [cifar10, cifar100_copy]
            models: [cnn]
            plot: curves
            each: datasets
            methods: [msp, temp, sat, de]
        - - datasets: [cifar10, cifar100_copy]
            models: [cnn]
            plot: reliability
            each: datasets
            methods: [msp, temp, sat, de]
      budget:
        caption: Each model's gap, split with the help of witnesses, which are the other seeds.
        rows:
        - - datasets: [cifar10, cifar100_copy]
            models: [cnn]
            plot: witnessed
            each: datasets
    tables:
      table1:
        arrangement: paper
        caption: SimpleCNN under the four methods.
        select:
        - datasets: [cifar100_copy]
          models: [cnn]
          methods: [msp, temp, sat, sat_abstain, de]
      table2:
        arrangement: paper
        caption: SimpleCNN under the four methods.
        select:
        - datasets: [cifar10]
          models: [cnn]
          methods: [msp, temp, sat, sat_abstain, de]
      leaderboard:
        caption: The methods that need no further training. Only TEMP and the views change the ECE.
        metrics: [accuracy, eaurc, naurc, augrc, auroc, ece]
        drop: [naurc, augrc]
        against: msp
        select:
        - datasets: [cifar10, cifar100_copy]
          models: [cnn]
          methods: [msp, temp, max_logit, margin, entropy, energy, p_norm, knn, mahalanobis, head, confidnet, dynamics,
            learned_final, learned, with_tta10]
      recommended:
        caption: The methods that need one training, beside one plain model (MSP) and the ensemble (DE).
        metrics: [accuracy, aurc, eaurc]
        against: [msp, de]
        changes: [eaurc, aurc, accuracy]
        drop: [aurc_change, accuracy_change]
        select:
        - datasets: [cifar10]
          models: [cnn]
          methods: [recommended, with_tta10, learned]
      budget:
        caption: The budget from witnesses, which are the other seeds. Its two terms and what is left over add up
          to the E-AURC.
        of: witness
        metrics: [eaurc, witnessed_ranking, witnessed_capacity, witnessed_left]
        select:
        - datasets: [cifar10, cifar100_copy]
          models: [cnn]
    claims:
      temperature_ece:
      - datasets: [cifar10, cifar100_copy]
        models: [cnn]
      temperature_gap:
      - datasets: [cifar10, cifar100_copy]
        models: [cnn]
      sat:
      - datasets: [cifar10, cifar100_copy]
        models: [cnn]
      ensembles: &both
      - datasets: [cifar10, cifar100_copy]
        models: [cnn]
      calibrators: *both
      training_ece: *both
  held_out_column:
    description: One seed of SimpleCNN at full size on CIFAR-10, with a tenth of the training images held out.
    seeds: 1
    figures:
      figure5:
        caption: Curves, and reliability before and after temperature scaling. A marker's area follows the share
          of rows in its bin.
        rows:
        - - datasets: [cifar10]
            models: [cnn]
            plot: curves
            methods: [msp, temp, learned]
          - datasets: [cifar10]
            models: [cnn]
            plot: reliability
            each: methods
            methods: [msp, temp]
      budget:
        caption: The model's own gap split by a witness, the error budget, and the paper's bound, all from CIFAR-10H's
          votes. The expected gap is that against a random annotator, and each term has its bracket in parentheses.
          Capacity is drawn below zero where it is negative.
        rows:
        - - datasets: [cifar10]
            models: [cnn]
            evaluate_on: cifar10h
            plot: witnessed
          - datasets: [cifar10]
            models: [cnn]
            evaluate_on: cifar10h
            plot: budget
          - datasets: [cifar10]
            models: [cnn]
            evaluate_on: cifar10h
            plot: bound
    tables:
      table2:
        arrangement: paper
        caption: SimpleCNN with and without temperature scaling.
        select:
        - datasets: [cifar10]
          models: [cnn]
          methods: [msp, temp]
      leaderboard:
        caption: The methods that need no further training. Only TEMP changes the ECE.
        metrics: [accuracy, eaurc, naurc, augrc, auroc, ece]
        drop: [naurc, augrc]
        against: msp
        select:
        - datasets: [cifar10]
          models: [cnn]
          methods: [msp, temp, max_logit, margin, entropy, energy, p_norm, knn, mahalanobis, head, dynamics, learned_final,
            learned]
      budget:
        caption: The error budget. The two witnessed terms and what is left over add up to the E-AURC. The witnesses
          are the other seeds and models, and any votes. Where the posterior or votes are known, noise, capacity
          and ranking add up to the expected gap, and with the residual to the E-AURC.
        of: witness
        metrics: [eaurc, witnessed_ranking, witnessed_capacity, witnessed_left, noise, capacity, ranking, expected_gap,
          residual]
        select:
        - datasets: [cifar10]
          models: [cnn]
          evaluate_on: cifar10h
          methods: [msp, temp, learned]
      bound:
        caption: The paper's terms, as corrected. The first three add up to its bound on the expected gap.
        metrics: [eps_bayes, eps_approx, eps_rank, bound, expected_gap, eps_stat, d_rank]
        select:
        - datasets: [cifar10]
          models: [cnn]
          evaluate_on: cifar10h
    claims:
      temperature_ece:
      - datasets: [cifar10]
        models: [cnn]
      temperature_gap:
      - datasets: [cifar10]
        models: [cnn]
