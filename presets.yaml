# What each preset shows. The jobs follow from it: whatever two outputs share is run once.
# A selection is every combination of its datasets, models, methods (default msp) and splits
# (default test). In a figure, `each` gives every value of one of these a panel of its own.

presets:
  quick:
    description: >-
      Two moons, whose posterior is known, and scikit-learn's digits, on small networks. The
      figures and tables take the paper's forms, but only the moons are the paper's data.
    fewer_seeds: {gamblers: 3, selective_net: 3}
    figures:
      figure1: &figure1
        caption: The selective classification gap of one model.
        rows: [[{plot: gap, datasets: [moons_033], models: [mlp]}]]
      figure2:
        caption: Capacity. The first seed's decision boundaries, and the curves of both models.
        rows:
          - &capacity_row
            - {plot: boundary, each: models, <<: &moons_capacity {datasets: [moons], models: [logistic, mlp]}}
            - {plot: curves, <<: *moons_capacity}
      figure3:
        caption: Label noise. The first seed's decision boundaries, and the curves at each noise level.
        rows:
          - &noise_row
            - plot: boundary
              each: datasets
              <<: &moons_noise {datasets: [moons_010, moons_033, moons_066, moons_150], models: [mlp]}
          - [{plot: curves, <<: *moons_noise}]
      figure4:
        caption: Shift. The test points move, and the model does not.
        rows:
          - &shift_row
            - plot: boundary
              each: splits
              <<: &moons_shift {datasets: [moons], models: [mlp], splits: [test, shear, rotation, translation]}
          - [{plot: curves, <<: *moons_shift}]
      figure5:
        caption: &methods_caption >-
          The four methods: curves above, reliability below. A marker's area follows the share of
          rows in its bin.
        rows:
          - [{plot: curves, each: methods, <<: &digits {datasets: [digits], models: [mlp], methods: &four [msp, temp, sat, de]}}]
          - [{plot: reliability, each: methods, <<: *digits}]
      budget:
        caption: >-
          Above, the error budget, whose terms add up to the expected gap. Capacity is drawn below
          zero where it is negative. Below, the paper's bound on that gap.
        rows:
          - - {plot: budget, each: models, <<: *moons_capacity}
            - {plot: budget, <<: &moons_066 {datasets: [moons_066], models: [mlp]}}
          - - {plot: bound, each: models, <<: *moons_capacity}
            - {plot: bound, <<: *moons_066}
      leaderboard: &cost
        caption: >-
          The gap of each method with its 95% interval, by cost in trainings and in forward passes a
          row. The dotted line is MSP's.
        rows:
          - - plot: cost
              <<: *digits
              methods: &every
                [msp, temp, max_logit, margin, entropy, energy, p_norm, knn, mahalanobis, head, dynamics,
                 learned_final, learned, sat, sat_abstain, gamblers, selective_net,
                 de, de_entropy, de_information, de_variation]
    tables:
      leaderboard: &leaderboard
        caption: >-
          Every method. A score only reorders a model's predictions, so it has that model's accuracy
          and ECE.
        metrics: [accuracy, eaurc, naurc, augrc, auroc, ece]
        against: msp
        select: [{<<: *digits, methods: *every}]
      table1:
        caption: The four methods, in the form of the paper's table 1 but on other data.
        select: [{<<: *digits, methods: &five [msp, temp, sat, sat_abstain, de]}]
      budget: &budget
        caption: >-
          The error budget. Noise, capacity and ranking add up to the expected gap, and with the
          residual to the E-AURC.
        metrics: [noise, capacity, ranking, expected_gap, residual, eaurc]
        select: [*moons_capacity, *moons_066]
      bound: &bound
        caption: >-
          The paper's terms, as corrected. The first three add up to its bound on the expected gap.
        metrics: [eps_bayes, eps_approx, eps_rank, bound, expected_gap, eps_stat, d_rank]
        select: [*moons_capacity, *moons_noise]
    claims:
      capacity: [&moons_by_capacity {<<: *moons_capacity, along: models}]
      noise: [&moons_by_noise {<<: *moons_noise, along: datasets}]
      temperature_ece: [*digits]
      temperature_gap: [*digits]
      sat: [*digits]
      ensembles: [*digits]
      shift:
        - &by_shear {<<: *moons_shift, splits: [test, shear], along: splits}
        - &by_rotation {<<: *moons_shift, splits: [test, rotation], along: splits}
        - &by_translation {<<: *moons_shift, splits: [test, translation], along: splits}

  cpu:
    description: >-
      A study that fits a laptop: two moons, and short runs on a part of CIFAR-10's training images,
      judged on its whole test set, on human votes, and on corruptions that selgap generates; and
      Flan-T5 on samples of ARC and MMLU, without shots. These are not the paper's recipes, and most are not its models.
    fewer_seeds: {sat: 3, gamblers: 3, selective_net: 3}
    figures:
      figure1: *figure1
      figure2:
        caption: Capacity, on two moons and on CIFAR-10. DINOv2 was pretrained on other images.
        rows:
          - *capacity_row
          - [{plot: curves, <<: &short_capacity {datasets: [cifar10_short], models: [logistic, cnn, dinov2]}}]
      figure3:
        caption: >-
          Label noise. CIFAR-10N's held-out training images are ranked by how many of their three
          annotators erred, and judged by the clean label.
        rows:
          - *noise_row
          - - {plot: curves, <<: *moons_noise}
            - plot: curves
              <<: &short_noise
                <<: &short {datasets: [cifar10_short], models: [cnn]}
                evaluate_on: cifar10n
                splits: &noisiest [all, noisiest50, noisiest25, noisiest10]
      figure4:
        caption: Shift. The corruptions of CIFAR-10's test images are generated, and not CIFAR-10-C.
        rows:
          - *shift_row
          - - {plot: curves, <<: *moons_shift}
            - {plot: curves, <<: &short_shift {<<: *short, evaluate_on: generated, splits: [severity1, severity3, severity5]}}
      figure5:
        caption: *methods_caption
        rows:
          - [{plot: curves, each: methods, <<: &short_methods {<<: *short, methods: *four}}]
          - [{plot: reliability, each: methods, <<: *short_methods}]
      figure6:
        caption: &advantage_caption >-
          How the advantage of a loss predictor over the model's own confidence changes during
          training. The table loss_prediction has its level. The shade spans the seeds.
        rows: [[{plot: advantage, <<: *short_methods}]]
      budget:
        caption: &votes_caption >-
          Above, the error budget; below, the paper's bound. From votes, the expected gap is that
          against a random annotator, and each term has its bracket in parentheses. With CIFAR-10N's
          three votes an image, the brackets are wide. Capacity is drawn below zero where it is negative.
        rows:
          - - {plot: budget, <<: &moons_033 {datasets: [moons_033], models: [mlp]}}
            - {plot: budget, <<: &short_10h {<<: *short, evaluate_on: cifar10h}}
            - {plot: budget, <<: &short_10n {<<: *short_noise, splits: [all]}}
          - - {plot: bound, <<: *moons_033}
            - {plot: bound, <<: *short_10h}
            - {plot: bound, <<: *short_10n}
      leaderboard:
        <<: *cost
        rows: [[{plot: cost, <<: &short_every {<<: *short, methods: *every}}]]
    tables:
      table2:
        caption: The four methods, in the form of the paper's table 2 but from short runs.
        select: [{<<: *short, methods: *five}]
      table4: &table4
        caption: Accuracy of two language models. Option mass is the probability on the letters' tokens.
        metrics: [accuracy, option_mass]
        select: [&flan {datasets: [arc_sample, mmlu_sample], models: [flan_t5_small, flan_t5_base]}]
      table5: &table5
        caption: The gap of two language models. NAURC is 1 for a score that ranks at random.
        metrics: [eaurc, naurc]
        select: [*flan]
      table6: &table6
        caption: >-
          The gap by kind of question. Quartiles are by the probability that the other model gives
          the key, so they measure difficulty as well as label noise. Sound and flawed are
          MMLU-Redux's human verdicts, where it has one.
        metrics: [accuracy, eaurc]
        select:
          - &flan_mmlu {datasets: [mmlu_sample], models: [flan_t5_base]}
          - &flan_quartiles {<<: *flan_mmlu, evaluate_on: flan_quartiles, splits: [easiest25, noisiest25]}
          - &flan_redux {<<: *flan_mmlu, evaluate_on: mmlu_redux, splits: [sound, flawed]}
      table7: &table7
        caption: >-
          Temperature and ensembling for a language model. The single LoRA member separates
          ensembling from fine-tuning.
        select: [{<<: &flan_base {<<: *flan, models: [flan_t5_base]}, methods: &adapted [msp, temp, lora, lora_de]}]
      leaderboard:
        <<: *leaderboard
        select:
          - *short_every
          - <<: *short
            models: [dinov2]
            methods: [msp, temp, max_logit, margin, entropy, energy, p_norm, knn, mahalanobis, head,
                      dynamics, learned_final, learned, de]
          - <<: *flan_base
            methods: &for_language [msp, temp, max_logit, margin, entropy, energy, p_norm, learned, lora, lora_de]
      outside:
        caption: >-
          Four of ten classes are left out of training and validation. Their test images count as
          errors in the accuracy and the gap, and are what the detection looks for.
        metrics: [accuracy, eaurc, outside_auroc, outside_aupr]
        select:
          - datasets: [cifar10_open]
            models: [cnn]
            methods: [msp, max_logit, entropy, energy, knn, mahalanobis, learned_final, de, de_information]
      capacity:
        caption: Three models of growing capacity. DINOv2 was also pretrained on other images.
        select: [*short_capacity]
      budget:
        <<: *budget
        select: &short_budgets [*moons_033, {<<: *short_10h, methods: *four}, *short_10n]
      bound: {<<: *bound, select: *short_budgets}
      calibrators: &calibrators
        caption: Calibrators, each fitted on the validation rows. Vector and Dirichlet scaling can change the predicted class.
        metrics: [accuracy, eaurc, tie_slack, ece, equal_mass_ece, classwise_ece, nll, brier]
        select: [{<<: *short, methods: &calibrated [msp, temp, isotonic, binning, vector, dirichlet]}]
      shift_term: &shift
        caption: >-
          The shift term is the gap on the shifted rows minus that on the source rows. The MMD test
          compares their features; its p-value cannot go below 0.001.
        of: shift
        metrics: [accuracy, eaurc, shift, mmd, mmd_p]
        select: [&moons_shifted {<<: *moons_shift, splits: [shear, rotation, translation]}, *short_shift]
      slack: &slack
        caption: The smaller sources of slack, beside the gap. Optimisation slack is in units of the training loss.
        metrics: [eaurc, tie_slack, threshold_noise, optimisation_slack]
        select: [*short_capacity]
      loss_prediction: &loss_prediction
        caption: >-
          The loss predictor's advantage at the last epoch, its change since the first, and the
          multicalibration error. Below zero, it foresees errors worse than the model's own confidence.
        of: predict_loss
        metrics: [advantage, advantage_change, multicalibration]
        select: [*short_methods]
    claims:
      capacity: [*moons_by_capacity, {<<: *short_capacity, along: models}, {<<: *flan, along: models}]
      noise:
        - *moons_by_noise
        - {<<: *short_noise, along: splits}
        - {<<: *flan_quartiles, along: splits}
        - {<<: *flan_redux, along: splits}
      temperature_ece: [*short, *flan_base]
      temperature_gap: [*short, *flan_base]
      sat: [*short]
      ensembles: [*short, {<<: *flan_base, pairs: &lora_pairs [[lora, lora_de], [msp, lora_de]]}]
      calibrators: [*short]
      shift: [*by_shear, *by_rotation, *by_translation, {<<: *short_shift, along: splits}]
      loss_prediction: [*short]

  column:
    description: >-
      One column of the paper's table 2 at full size, on a CPU: SimpleCNN on CIFAR-10 for 200 epochs.
      It is one seed, so the intervals cover the draw of test images and not that of the training.
    seeds: 1
    figures:
      figure5:
        caption: >-
          Curves, and reliability before and after temperature scaling. A marker's area follows the
          share of rows in its bin.
        rows:
          - - {plot: curves, <<: &full {datasets: [cifar10], models: [cnn]}, methods: [msp, temp, learned]}
            - {plot: reliability, each: methods, <<: *full, methods: [msp, temp]}
      budget:
        caption: >-
          The error budget and the paper's bound, from CIFAR-10H's votes. The expected gap is that
          against a random annotator, and each term has its bracket in parentheses. Capacity is drawn
          below zero where it is negative.
        rows:
          - - {plot: budget, <<: &full_10h {<<: *full, evaluate_on: cifar10h}}
            - {plot: bound, <<: *full_10h}
    tables:
      table2:
        caption: SimpleCNN with and without temperature scaling.
        select: [{<<: *full, methods: [msp, temp]}]
      leaderboard:
        <<: *leaderboard
        caption: The methods that need no further training. Only TEMP changes the ECE.
        select:
          - <<: *full
            methods: [msp, temp, max_logit, margin, entropy, energy, p_norm, knn, mahalanobis, head,
                      dynamics, learned_final, learned]
      budget: {<<: *budget, select: [{<<: *full_10h, methods: [msp, temp, learned]}]}
      bound: {<<: *bound, select: [*full_10h]}
    claims:
      temperature_ece: [*full]
      temperature_gap: [*full]

  paper:
    description: >-
      The experiments of Rabanser and Papernot (2025). The table of runs below gives the
      recipes that were used, and the comparison shows only cells trained by the paper's.
    device: cuda
    figures:
      figure1: *figure1
      figure2:
        caption: Capacity, on two moons, CIFAR-100 and StanfordCars.
        rows:
          - *capacity_row
          - [{plot: curves, each: datasets, datasets: [cifar100, stanford_cars], models: &three [cnn, resnet18, wrn50]}]
      figure3:
        caption: >-
          Label noise. Held-out training images are ranked by their annotators' errors, and judged by
          the clean label. CIFAR-100N has one vote an image, so its noisiest 10% and 25% are draws
          from one tied pool.
        rows:
          - *noise_row
          - - {plot: curves, <<: *moons_noise}
            - {plot: curves, <<: &cifar10n {datasets: [cifar10_80], models: [resnet18], evaluate_on: cifar10n, splits: *noisiest}}
            - {plot: curves, <<: &cifar100n {datasets: [cifar100_80], models: [resnet18], evaluate_on: cifar100n, splits: *noisiest}}
      figure4:
        caption: Shift, on two moons, CIFAR-10-C and Camelyon17, whose hospitals count from 0.
        rows:
          - *shift_row
          - - {plot: curves, <<: *moons_shift}
            - plot: curves
              <<: &cifar10c
                datasets: [cifar10]
                models: [resnet18]
                evaluate_on: cifar10c
                splits: [severity1, severity2, severity3, severity4, severity5]
            - {plot: curves, <<: &camelyon17 {datasets: [camelyon17], models: [resnet18], splits: [id_val, val, test]}}
      figure5:
        caption: *methods_caption
        rows:
          - [{plot: curves, each: methods, <<: &cifar100 {datasets: [cifar100], models: *three, methods: *four}}]
          - [{plot: reliability, each: methods, <<: *cifar100}]
      figure6:
        caption: *advantage_caption
        rows:
          - - plot: advantage
              each: datasets
              <<: &held_out {datasets: [cifar10_80, cifar100_80, stanford_cars_80], models: [resnet18], methods: *four}
      budget:
        caption: *votes_caption
        rows:
          - - {plot: budget, <<: *moons_033}
            - {plot: budget, <<: &cifar10h {datasets: [cifar10], models: [resnet18], evaluate_on: cifar10h}}
            - {plot: budget, <<: &cifar10n_all {<<: *cifar10n, splits: [all]}}
          - - {plot: bound, <<: *moons_033}
            - {plot: bound, <<: *cifar10h}
            - {plot: bound, <<: *cifar10n_all}
      leaderboard:
        <<: *cost
        rows:
          - [{plot: cost, datasets: [cifar10], models: [resnet18], methods: *every}]
          - [{plot: cost, datasets: [cifar100], models: [resnet18], methods: *every}]
          - [{plot: cost, datasets: [stanford_cars], models: [resnet18], methods: *every}]
    tables:
      table1:
        caption: &table_caption Three architectures under the four methods.
        select: [{datasets: [cifar100], models: *three, methods: *five}]
      table2:
        caption: *table_caption
        select: [{datasets: [cifar10], models: *three, methods: *five}]
      table3:
        caption: *table_caption
        select: [{datasets: [stanford_cars], models: *three, methods: *five}]
      table4: {<<: *table4, select: [&gemma {datasets: [arc, mmlu], models: [gemma3_4b, gemma3_12b]}]}
      table5: {<<: *table5, select: [*gemma]}
      table6:
        <<: *table6
        select:
          - &gemma_mmlu {datasets: [mmlu], models: [gemma3_4b]}
          - &gemma_quartiles {<<: *gemma_mmlu, evaluate_on: quartiles, splits: [easiest25, noisiest25]}
          - &gemma_redux {<<: *gemma_mmlu, evaluate_on: mmlu_redux, splits: [sound, flawed]}
      table7: {<<: *table7, select: [{<<: &gemma_4b {<<: *gemma, models: [gemma3_4b]}, methods: *adapted}]}
      budget:
        <<: *budget
        select: &paper_budgets [*moons_033, {<<: *cifar10h, models: *three}, *cifar10n_all]
      bound: {<<: *bound, select: *paper_budgets}
      calibrators:
        <<: *calibrators
        select: [{<<: &main {datasets: [cifar100, cifar10, stanford_cars], models: *three}, methods: *calibrated}]
      leaderboard:
        <<: *leaderboard
        select: [{<<: *main, methods: *every}, {<<: *gemma_4b, methods: *for_language}]
      shift_term:
        <<: *shift
        select: [*moons_shifted, *cifar10c, {<<: *camelyon17, splits: [val, test]}]
      hospitals:
        caption: Camelyon17 by split and by hospital.
        select:
          - {<<: *camelyon17, splits: [id_val, "id_val:hospital=0", "id_val:hospital=3", "id_val:hospital=4", val, test]}
      slack: {<<: *slack, select: [*main]}
      loss_prediction: {<<: *loss_prediction, select: [*held_out]}
    claims:
      capacity: [*moons_by_capacity, {<<: *main, along: models}, {<<: *gemma, along: models}]
      noise:
        - *moons_by_noise
        - {<<: *cifar10n, along: splits}
        - {<<: *cifar100n, splits: [all, noisiest50, noisiest25], along: splits}
        - {<<: *gemma_quartiles, along: splits}
        - {<<: *gemma_redux, along: splits}
      temperature_ece: [*main, *gemma_4b]
      temperature_gap: [*main, *gemma_4b]
      sat: [*main]
      ensembles: [*main, {<<: *gemma_4b, pairs: *lora_pairs}]
      calibrators: [*main]
      shift:
        - *by_shear
        - *by_rotation
        - *by_translation
        - {<<: *cifar10c, along: splits}
        - {<<: *camelyon17, splits: [id_val, val], along: splits}
        - {<<: *camelyon17, splits: [id_val, test], along: splits}
      loss_prediction: [*held_out]
