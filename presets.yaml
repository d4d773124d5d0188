# What each preset shows. The jobs follow from it: whatever two outputs share is run once.
# A selection is every combination of its datasets, models, methods (default msp) and splits
# (default test). In a figure, `each` gives every value of one of these a panel of its own.

presets:
  quick:
    description: >-
      Two moons, whose posterior is known, and scikit-learn's digits, on small networks. The
      figures and tables take the paper's forms, but only the moons are the paper's data.
    fewer_seeds: {gamblers: 3, selective_net: 3, selective_net_bn: 3}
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
          The four methods. The top row shows their curves, and the bottom row their reliability
          diagrams, where a marker's area follows the share of examples in its bin.
        rows:
          - [{plot: curves, each: methods, <<: &digits {datasets: [digits], models: [mlp], methods: &four [msp, temp, sat, de]}}]
          - [{plot: reliability, each: methods, <<: *digits}]
      budget:
        caption: >-
          The top row splits each model's gap with the help of witnesses, which are the other seeds
          and models. The middle row shows the true terms, which add up to the expected gap. The
          bottom row shows the paper's bound on that gap. Negative parts are drawn below zero.
        rows:
          - - {plot: witnessed, each: models, <<: *moons_capacity}
            - {plot: witnessed, datasets: [digits], models: [mlp]}
          - - {plot: budget, each: models, <<: *moons_capacity}
            - {plot: budget, <<: &moons_066 {datasets: [moons_066], models: [mlp]}}
          - - {plot: bound, each: models, <<: *moons_capacity}
            - {plot: bound, <<: *moons_066}
      witnesses:
        caption: >-
          The budget from a witness approaches the true one as the witness improves. Here the witness
          is the known posterior, with Gaussian noise of this standard deviation added to its logits.
          The part of the gap that is left over approaches the label noise.
        rows: [[{plot: approach, each: models, <<: *moons_capacity}, {plot: approach, <<: *moons_066}]]
      leaderboard: &cost
        caption: >-
          The gap of each method, with its 95% interval. Methods are grouped by their cost, in
          trainings and in forward passes for each example. The dotted line marks the gap of MSP.
        rows:
          - - plot: cost
              <<: *digits
              methods: &every
                [msp, temp, max_logit, margin, entropy, energy, p_norm, knn, mahalanobis,
                 relative_mahalanobis, vim, react, head, confidnet, dynamics, learned_final,
                 learned, sat, sat_abstain, gamblers, gamblers_tuned, selective_net, selective_net_bn,
                 de, de_entropy, de_information, de_variation]
    tables:
      leaderboard: &leaderboard
        caption: >-
          Every method. A score only reorders a model's predictions, so it has that model's accuracy
          and ECE. Training dynamics reads 25 checkpoints, where its authors keep one every 50 batches.
        metrics: [accuracy, eaurc, naurc, augrc, auroc, ece]
        drop: [naurc, augrc]
        against: msp
        select: [{<<: *digits, methods: *every}]
      table1:
        arrangement: paper
        caption: The four methods, in the form of the paper's table 1 but on other data.
        select: [{<<: *digits, methods: &five [msp, temp, sat, sat_abstain, de]}]
      budget:
        caption: >-
          The error budget. The witnesses, which are the other seeds and models, split the AURC into
          the next three terms. Where the posterior is known, noise, capacity and ranking add up to
          the expected gap, and with the residual to the E-AURC.
        of: witness
        metrics: [aurc, witnessed_ranking, risk_of_model, risk_left, eaurc, witnessed_capacity,
                  witnessed_left, noise, capacity, ranking, expected_gap, residual]
        select: [*moons_capacity, *moons_066, {datasets: [digits], models: [mlp]}]
      bound:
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
      training_ece: [*digits]
      shift:
        - &by_shear {<<: *moons_shift, splits: [test, shear], along: splits}
        - &by_rotation {<<: *moons_shift, splits: [test, rotation], along: splits}
        - &by_translation {<<: *moons_shift, splits: [test, translation], along: splits}

  cpu:
    description: >-
      A study that fits a laptop: two moons, and short runs on a part of CIFAR-10's training images,
      judged on its whole test set, on human votes, and on corruptions that selgap generates; and
      Flan-T5 on samples of ARC and MMLU, without shots. These are not the paper's recipes, and most are not its models.
    fewer_seeds: {sat: 3, gamblers: 3, selective_net: 3, gamblers_tuned: 1, selective_net_bn: 1}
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
                splits: [all, noisiest50, noisiest25, noisiest10]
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
        caption: >-
          How the advantage of a loss predictor over the model's own confidence changes during
          training. The table loss_prediction has its level. The shade spans the seeds.
        rows: [[{plot: advantage, <<: *short_methods}]]
      budget:
        caption: >-
          Each model's own gap, split by witnesses: the other seeds and models. Then the paper's bound,
          from a posterior or from votes. From votes, the expected gap is that against a random
          annotator. Capacity is drawn below zero where it is negative.
        rows:
          - [{plot: witnessed, each: models, <<: *short_capacity}]
          - [{plot: witnessed, each: datasets, datasets: [arc_sample, mmlu_sample], models: [flan_t5_base]}]
          - - {plot: bound, <<: &moons_033 {datasets: [moons_033], models: [mlp]}}
            - {plot: bound, <<: &short_10h {<<: *short, evaluate_on: cifar10h}}
            - {plot: bound, <<: &short_10n {<<: *short_noise, splits: [all]}}
      leaderboard:
        <<: *cost
        rows: [[{plot: cost, <<: &short_every {<<: *short, methods: *every}}]]
    tables:
      table2:
        arrangement: paper
        caption: The four methods, in the form of the paper's table 2 but from short runs.
        select: [{<<: *short, methods: *five}]
      table4:
        caption: Accuracy of two language models. Option mass is the probability on the letters' tokens.
        metrics: [accuracy, option_mass]
        select: [&flan {datasets: [arc_sample, mmlu_sample], models: [flan_t5_small, flan_t5_base]}]
      table5:
        caption: The gap of two language models. NAURC is 1 for a score that ranks at random.
        metrics: [eaurc, naurc]
        select: [*flan]
      table6:
        caption: >-
          The gap by kind of question. Quartiles are by the probability that the other model gives
          the key, so they measure difficulty as well as label noise. Sound and flawed are
          MMLU-Redux's human verdicts, where it has one.
        metrics: [accuracy, eaurc]
        select:
          - &flan_mmlu {datasets: [mmlu_sample], models: [flan_t5_base]}
          - &flan_quartiles {<<: *flan_mmlu, evaluate_on: flan_quartiles, splits: [easiest25, noisiest25]}
          - &flan_redux {<<: *flan_mmlu, evaluate_on: mmlu_redux, splits: [sound, flawed]}
      table7:
        caption: >-
          Temperature and ensembling for a language model. The single LoRA member separates
          ensembling from fine-tuning.
        select: [{<<: &flan_base {<<: *flan, models: [flan_t5_base]}, methods: [msp, temp, lora, lora_de]}]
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
      budget: &budget
        caption: >-
          The error budget. The witnesses, which are the other seeds and models and any votes, split
          the AURC into the next three terms. Witnessed ranking and the last two add up to the E-AURC.
        of: witness
        metrics: [aurc, witnessed_ranking, risk_of_model, risk_left, eaurc, witnessed_capacity,
                  witnessed_left]
        select: [*moons_033, &short_voted {<<: *short_10h, methods: *four}, *short_10n, *short_capacity, *flan]
      bound: &bound
        caption: >-
          The paper's terms, as corrected. The first three add up to its bound on the expected gap,
          and noise, capacity and ranking to that gap itself. From votes, it is the gap against a
          random annotator.
        metrics: [eps_bayes, eps_approx, eps_rank, bound, expected_gap, eps_stat, d_rank, noise,
                  capacity, ranking, residual]
        select: [*moons_033, *short_voted, *short_10n]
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
      ensembles: [*short, {<<: *flan_base, pairs: [[lora, lora_de], [msp, lora_de]]}]
      calibrators: [*short]
      shift: [*by_shear, *by_rotation, *by_translation, {<<: *short_shift, along: splits}]
      loss_prediction: [*short]
      training_ece: [*short]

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
          - - {plot: curves, <<: &full {datasets: [cifar10_all], models: [cnn]}, methods: [msp, temp, learned]}
            - {plot: reliability, each: methods, <<: *full, methods: [msp, temp]}
      budget:
        caption: >-
          The model's own gap split by a witness, and the paper's bound, both from CIFAR-10H's votes.
          The expected gap is that against a random annotator. Capacity is drawn below zero where it
          is negative.
        rows:
          - - {plot: witnessed, <<: &full_10h {<<: *full, evaluate_on: cifar10h}}
            - {plot: bound, <<: *full_10h}
    tables:
      table2:
        arrangement: paper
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

  columns:
    description: >-
      The SimpleCNN columns of the paper's tables 1 and 2 at full size, on a CPU. Our copy of
      CIFAR-100 has 123 images in another order.
    fewer_seeds: {sat: 3, recommended: 2, recommended_2: 2, recommended_1: 2}
    fewer_seeds_on: {cifar100_copy_all: {sat: 2, recommended: 1, recommended_2: 1, recommended_1: 1}}
    figures:
      figure5:
        caption: *methods_caption
        rows:
          - [{plot: curves, each: datasets, <<: &both {datasets: [cifar10_all, cifar100_copy_all], models: [cnn]}, methods: *four}]
          - [{plot: reliability, each: datasets, <<: *both, methods: *four}]
      budget:
        caption: Each model's gap, split with the help of witnesses, which are the other seeds.
        rows: [[{plot: witnessed, each: datasets, <<: *both}]]
    tables:
      table1:
        arrangement: paper
        caption: &column_caption SimpleCNN under the four methods.
        select: [{datasets: [cifar100_copy_all], models: [cnn], methods: *five}]
      table2: {arrangement: paper, caption: *column_caption, select: [{<<: *full, methods: *five}]}
      leaderboard:
        <<: *leaderboard
        caption: The methods that need no further training. Only TEMP and the views change the ECE.
        select:
          - <<: *both
            methods: [msp, temp, max_logit, margin, entropy, energy, p_norm, knn, mahalanobis, head,
                      confidnet, dynamics, learned_final, learned, with_tta10]
      recommended:
        caption: >-
          The methods that need one training, beside one plain model (MSP) and the ensemble (DE).
          Recommended takes ten views of each image, unless its name says otherwise.
        metrics: [accuracy, aurc, eaurc]
        against: [msp, de]
        changes: [eaurc, aurc, accuracy]
        drop: [aurc_change, accuracy_change]
        select: [{<<: *both, methods: [recommended, recommended_2, recommended_1, with_tta10, learned]}]
      budget: {<<: *budget, select: [*both]}
    claims:
      temperature_ece: [*both]
      temperature_gap: [*both]
      sat: [*both]
      ensembles: [*both]
      calibrators: [*both]
      training_ece: [*both]

  remedies:
    description: >-
      The remedies of the paper's Appendix C, in short runs of SimpleCNN on a part of CIFAR-10's
      training images. Short runs favour whatever speeds up learning, and hurt regularisers.
    fewer_seeds:
      {with_mixup: 1, with_cutmix: 1, with_rand_augment: 1, with_distillation: 1, with_sam: 1,
       with_swa: 1, with_ema: 1, with_smoothing: 1, with_bootstrapping: 1, with_tta34: 1,
       with_checkpoints: 1, recommended: 1, dropout_cnn: 1, batch_norm_cnn: 1, timm_resnet18: 1,
       timm_resnet18_frozen: 1, cifar10n_short: 1, gamblers: 1, selective_net: 1,
       selective_net_bn: 1, confidnet: 1}
    figures:
      remedies: &remedies_figure
        caption: >-
          What each remedy changes, with 95% intervals, from one plain model (MSP) and from the
          ensemble of five (DE). In parentheses: its cost in trainings, and in forward passes per row.
        changes_of: remedies
      training:
        caption: >-
          Learning curves. The training loss is each method's own, on augmented images. The shade
          spans the seeds.
        rows:
          - - {plot: loss, <<: &traced {<<: *short, methods: [msp, with_mixup, with_sam, with_swa]}}
            - {plot: learning, <<: *traced}
    tables:
      remedies: &remedies
        caption: >-
          Each remedy beside one plain model (MSP) and the ensemble of five (DE). The baselines of
          the other networks are SimpleCNN's. The timm ResNet-18 was pretrained on ImageNet.
        metrics: &areas [accuracy, aurc, eaurc]
        against: [msp, de]
        changes: &changes [eaurc, aurc, accuracy]
        drop: &further_changes [aurc_change, accuracy_change]
        select:
          - <<: *short
            methods: &every_remedy
              [msp, de, with_mixup, with_cutmix, with_rand_augment, with_distillation, with_tta2,
               with_tta10, with_tta34, with_sam, with_swa, with_ema, with_checkpoints,
               with_smoothing, with_bootstrapping, recommended]
          - {<<: *short, models: [dropout_cnn], methods: [msp, with_dropout], against_model: cnn}
          - {<<: *short, models: [timm_resnet18_frozen, timm_resnet18], against_model: cnn}
          - <<: &adapted_short
              <<: *short_shift
              models: [batch_norm_cnn]
              methods: &adapting [msp, with_adabn, with_tent]
            splits: [severity3]
            against_model: cnn
      adaptation: &adaptation
        caption: >-
          AdaBN and Tent beside the same network unadapted. A severity mixes several corruptions.
          Their authors adapt to one at a time, as the other rows do.
        metrics: *areas
        against: msp
        changes: *changes
        drop: *further_changes
        select:
          - *adapted_short
          - &one_kind {<<: *adapted_short, evaluate_on: generated_by_kind, splits: [noise, blur, contrast]}
      baselines:
        caption: The rival methods whose setup matters most, as the leaderboard runs them.
        metrics: [accuracy, eaurc, auroc]
        against: msp
        select:
          - <<: *short
            methods: [msp, p_norm, knn, mahalanobis, relative_mahalanobis, head, confidnet, gamblers,
                      gamblers_tuned, selective_net, selective_net_bn]
      noisy_labels: &noisy_labels
        caption: >-
          Trained on CIFAR-10N's worst labels, of which 40% are wrong, and judged by the clean test
          labels.
        metrics: *areas
        against: msp
        changes: *changes
        drop: *further_changes
        select: [{datasets: [cifar10n_short], models: [cnn], methods: &robust [msp, with_smoothing, with_bootstrapping]}]

  recipes:
    description: >-
      The choice of the method `recommended`: SimpleCNN for 50 epochs on all of CIFAR-10's training
      images, chosen on the validation rows alone. It is one seed, so the intervals cover the draw of
      images and not that of the training.
    seeds: 1
    figures:
      training:
        caption: Learning curves. The last point of a run with SWA is its averaged model.
        rows:
          - - plot: loss
              <<: &candidates
                {datasets: [cifar10_50], models: [cnn], splits: [validation],
                 methods: [msp, faster_swa, faster_swa_sam]}
            - {plot: learning, <<: *candidates}
    tables:
      candidates:
        caption: The candidates. `recommended` is the one with the lowest AURC.
        metrics: *areas
        against: msp
        changes: *changes
        drop: *further_changes
        select:
          - <<: *candidates
            methods: [msp, with_tta10, with_checkpoints, faster_swa, faster_swa_tta10, faster_swa_sam,
                      faster_swa_sam_tta10]
      chosen:
        caption: The chosen recipe on the test rows, which played no part in the choice.
        metrics: *areas
        against: msp
        changes: *changes
        drop: *further_changes
        select: [{datasets: [cifar10_50], models: [cnn], methods: [recommended]}]

  answers:
    description: >-
      Generated answers: Flan-T5 on XQuAD's English questions, with ten sampled answers each.
      Flan-T5 was trained on SQuAD, from which these questions come.
    figures:
      answer_scores:
        caption: >-
          The gap of each score with its 95% interval, by cost. A pass is one generated answer, or
          one check of it. The dotted line is MSP's, the probability of the whole answer.
        rows:
          - - plot: cost
              <<: &xquad
                datasets: [xquad]
                models: [flan_t5_small]
                methods: &for_answers
                  [msp, logprob_mean, logprob_min, p_true, agreement, semantic_entropy, learned_answers]
          - [{plot: cost, <<: &xquad_base {<<: *xquad, models: [flan_t5_base]}}]
    tables:
      answer_scores: &answer_scores
        caption: >-
          Scores of generated answers. MSP is the probability of the whole answer. A pass is one
          generated answer, or one check of it.
        metrics: [accuracy, eaurc, naurc, auroc]
        against: msp
        select: [*xquad, *xquad_base]
    claims:
      capacity: [{datasets: [xquad], models: [flan_t5_small, flan_t5_base], along: models}]

  zoo:
    description: >-
      Other people's full-size models, from the predictions that they published. Nothing is trained.
      None follows the paper's recipe, so they test its claims but cannot confirm its numbers. The
      predictions are by Taiga Abe, AIgen (of the models of Mukhoti et al., 2020), Luciana Ferrer (of
      chenyaofo's models), hollance (of timm's) and mayflower6157 (of Gemma).
    figures:
      capacity:
        caption: Models of growing size, listed from the smallest.
        rows:
          - - {plot: curves, <<: &chen10 {datasets: [cifar10], models: [chen_resnet20, chen_vgg19, chen_repvgg]}}
            - {plot: curves, <<: &chen100 {datasets: [cifar100], models: [chen_resnet20, chen_repvgg]}}
            - {plot: curves, <<: &timm {datasets: [imagenet], models: [timm_mobilenet, timm_efficientnet, timm_senet]}}
      calibration:
        caption: Reliability before and after temperature scaling. A marker's area follows the share of examples in its bin.
        rows:
          - - {plot: reliability, <<: &abe {datasets: [cifar10], models: [abe_resnet18]}, methods: [msp, temp, de]}
            - {plot: reliability, <<: &wide100 {datasets: [cifar100], models: [mukhoti_wide_resnet]}, methods: [msp, temp]}
            - {plot: reliability, <<: &logged {datasets: [mmlu_stem], models: [gemma3_4b_logged]}, methods: [msp, temp]}
    tables:
      leaderboard:
        caption: The gap of every score that needs only logits.
        arrangement: datasets
        metrics: [eaurc]
        against: msp
        select: &every_score
          - {<<: *abe, methods: &of_logits [msp, temp, max_logit, margin, entropy, energy, p_norm, learned_final]}
          - {<<: &wide10 {datasets: [cifar10], models: [mukhoti_wide_resnet]}, methods: *of_logits}
          - {datasets: [cifar10, cifar100], models: [chen_repvgg], methods: *of_logits}
          - {<<: *wide100, methods: *of_logits}
          - {<<: *logged, methods: *of_logits}
      scores:
        caption: Each score's change from MSP.
        metrics: [eaurc, augrc, risk_at_80, fpr95]
        against: msp
        drop: [size, seeds, cost]
        select: *every_score
      models:
        caption: The models, ranked by MSP.
        select:
          - {<<: *abe, methods: [msp, de], splits: [test, cifar10_1]}
          - &mukhoti10 {datasets: [cifar10], models: [mukhoti_resnet50, mukhoti_wide_resnet]}
          - *chen10
          - *wide100
          - *chen100
          - *timm
          - *logged
    claims:
      capacity: [{<<: *chen10, along: models}, {<<: *chen100, along: models}, {<<: *timm, along: models}]
      temperature_ece: &with_logits [*abe, *mukhoti10, *chen10, *wide100, *chen100, *logged]
      temperature_gap: *with_logits
      ensembles: [{<<: *abe, splits: [test, cifar10_1]}]
      calibrators: [*mukhoti10, *wide100]
      shift: [{<<: *abe, splits: [test, cifar10_1], along: splits}]
      training_ece: [{<<: *abe, splits: [test, cifar10_1], pairs: [[msp, de]]}]

  intents:
    description: >-
      Text: the 150 intents of CLINC150 (Larson et al., 2019), by a linear layer on a frozen MiniLM.
      Its out-of-scope queries are never trained on, and count as errors wherever they are included.
    fewer_seeds: {sat: 3}
    figures:
      curves:
        caption: The queries in scope, and then with the out-of-scope ones.
        rows:
          - - plot: curves
              each: splits
              <<: &clinc {datasets: [clinc150], models: [minilm_frozen]}
              methods: [msp, de]
              splits: ["test:scope=inside", test]
    tables:
      methods:
        caption: The four methods, on the queries in scope.
        arrangement: paper
        select: [{<<: &in_scope {<<: *clinc, splits: ["test:scope=inside"]}, methods: *four}]
      leaderboard:
        caption: Each score at ranking the errors in scope, and at detecting the queries out of scope.
        metrics: [inside_eaurc, eaurc, outside_auroc, outside_fpr95]
        against: msp
        changes: [eaurc, outside_fpr95]
        drop: [cost]
        select:
          - <<: *clinc
            methods: [msp, temp, max_logit, margin, entropy, energy, p_norm, knn, mahalanobis,
                      relative_mahalanobis, vim, react, learned_final, sat, de]
    claims:
      temperature_ece: [*in_scope]
      temperature_gap: [*in_scope]
      sat: [*in_scope]
      ensembles: [*in_scope]
      training_ece: [*in_scope]

  # The paper itself, written out in full. `paper` below reuses these figures and tables.
  replication:
    description: >-
      The six figures, seven tables and claims of Rabanser and Papernot (2025), and nothing more. It
      shares its runs with the preset `paper`.
    device: cuda
    # `paper` ranks these runs by their training dynamics, so their checkpoints are kept.
    save_disk: &save_disk {keep_history: {cifar10_all: [cnn, resnet18], cifar100_all: [cnn]}}
    figures: &numbered_figures
      figure1:
        caption: The selective classification gap of one model.
        rows:
          - - {plot: gap, datasets: [moons_033], models: [mlp]}
      figure2:
        caption: Capacity, on two moons, CIFAR-100 and StanfordCars.
        rows:
          - - {plot: boundary, each: models, datasets: [moons], models: [logistic, mlp]}
            - {plot: curves, datasets: [moons], models: [logistic, mlp]}
          - - {plot: curves, each: datasets, datasets: [cifar100_all, stanford_cars_all],
               models: [cnn, resnet18, wrn50]}
      figure3:
        caption: >-
          Label noise. Held-out training images are ranked by their annotators' errors, and judged by
          the clean label. CIFAR-100N has one vote per image, so its noisiest 10% and 25% are draws
          from one tied pool.
        rows:
          - - {plot: boundary, each: datasets, datasets: [moons_010, moons_033, moons_066, moons_150],
               models: [mlp]}
          - - {plot: curves, datasets: [moons_010, moons_033, moons_066, moons_150], models: [mlp]}
            - {plot: curves, datasets: [cifar10_80], models: [resnet18], evaluate_on: cifar10n,
               splits: [all, noisiest50, noisiest25, noisiest10]}
            - {plot: curves, datasets: [cifar100_80], models: [resnet18], evaluate_on: cifar100n,
               splits: [all, noisiest50, noisiest25, noisiest10]}
      figure4:
        caption: Shift, on two moons, CIFAR-10-C and Camelyon17, whose hospitals count from 0.
        rows:
          - - {plot: boundary, each: splits, datasets: [moons], models: [mlp],
               splits: [test, shear, rotation, translation]}
          - - {plot: curves, datasets: [moons], models: [mlp], splits: [test, shear, rotation, translation]}
            - {plot: curves, datasets: [cifar10_all], models: [resnet18], evaluate_on: cifar10c,
               splits: [severity1, severity2, severity3, severity4, severity5]}
            - {plot: curves, datasets: [camelyon17_all], models: [resnet18], splits: [id_val, val, test]}
      figure5:
        caption: >-
          The four methods. The top row shows their curves, and the bottom row their reliability
          diagrams, where a marker's area follows the share of examples in its bin.
        rows:
          - - {plot: curves, each: methods, datasets: [cifar100_all], models: [cnn, resnet18, wrn50],
               methods: [msp, temp, sat, de]}
          - - {plot: reliability, each: methods, datasets: [cifar100_all], models: [cnn, resnet18, wrn50],
               methods: [msp, temp, sat, de]}
      figure6:
        caption: >-
          How the advantage of a loss predictor over the model's own confidence changes during
          training. The table loss_prediction has its level. The shade spans the seeds.
        rows:
          - - {plot: advantage, each: datasets, datasets: [cifar10_80, cifar100_80, stanford_cars_80_scaled],
               models: [resnet18], methods: [msp, temp, sat, de]}
    tables: &numbered_tables
      table1:
        caption: Three architectures under the four methods.
        arrangement: paper
        select:
          - {datasets: [cifar100_all], models: [cnn, resnet18, wrn50], methods: [msp, temp, sat, sat_abstain, de]}
      table2:
        caption: Three architectures under the four methods.
        arrangement: paper
        select:
          - {datasets: [cifar10_all], models: [cnn, resnet18, wrn50], methods: [msp, temp, sat, sat_abstain, de]}
      table3:
        caption: Three architectures under the four methods.
        arrangement: paper
        select:
          - {datasets: [stanford_cars_all], models: [cnn, resnet18, wrn50],
             methods: [msp, temp, sat, sat_abstain, de]}
      table4:
        caption: Accuracy of two language models. Option mass is the probability on the letters' tokens.
        metrics: [accuracy, option_mass]
        select:
          - {datasets: [arc, mmlu], models: [gemma3_4b, gemma3_12b]}
      table5:
        caption: The gap of two language models. NAURC is 1 for a score that ranks at random.
        metrics: [eaurc, naurc]
        select:
          - {datasets: [arc, mmlu], models: [gemma3_4b, gemma3_12b]}
      table6:
        caption: >-
          The gap by kind of question. Quartiles are by the probability that the other model gives the
          key, so they measure difficulty as well as label noise. Sound and flawed are MMLU-Redux's
          human verdicts, where it has one.
        metrics: [accuracy, eaurc]
        select:
          - {datasets: [mmlu], models: [gemma3_4b]}
          - {datasets: [mmlu], models: [gemma3_4b], evaluate_on: quartiles, splits: [easiest25, noisiest25]}
          - {datasets: [mmlu], models: [gemma3_4b], evaluate_on: mmlu_redux, splits: [sound, flawed]}
      table7:
        caption: >-
          Temperature and ensembling for a language model. The single LoRA member separates ensembling
          from fine-tuning.
        select:
          - {datasets: [arc, mmlu], models: [gemma3_4b], methods: [msp, temp, lora, lora_de]}
    claims: &paper_claims
      capacity:
        - {along: models, datasets: [moons], models: [logistic, mlp]}
        - {along: models, datasets: [cifar100_all, cifar10_all, stanford_cars_all], models: [cnn, resnet18, wrn50]}
        - {along: models, datasets: [arc, mmlu], models: [gemma3_4b, gemma3_12b]}
      noise:
        - {along: datasets, datasets: [moons_010, moons_033, moons_066, moons_150], models: [mlp]}
        - {along: splits, datasets: [cifar10_80], models: [resnet18], evaluate_on: cifar10n,
           splits: [all, noisiest50, noisiest25, noisiest10]}
        - {along: splits, datasets: [cifar100_80], models: [resnet18], evaluate_on: cifar100n,
           splits: [all, noisiest50, noisiest25]}
        - {along: splits, datasets: [mmlu], models: [gemma3_4b], evaluate_on: quartiles,
           splits: [easiest25, noisiest25]}
        - {along: splits, datasets: [mmlu], models: [gemma3_4b], evaluate_on: mmlu_redux, splits: [sound, flawed]}
      temperature_ece:
        - {datasets: [cifar100_all, cifar10_all, stanford_cars_all], models: [cnn, resnet18, wrn50]}
        - {datasets: [arc, mmlu], models: [gemma3_4b]}
      temperature_gap:
        - {datasets: [cifar100_all, cifar10_all, stanford_cars_all], models: [cnn, resnet18, wrn50]}
        - {datasets: [arc, mmlu], models: [gemma3_4b]}
      sat:
        - {datasets: [cifar100_all, cifar10_all, stanford_cars_all], models: [cnn, resnet18, wrn50]}
      ensembles:
        - {datasets: [cifar100_all, cifar10_all, stanford_cars_all], models: [cnn, resnet18, wrn50]}
        - {datasets: [arc, mmlu], models: [gemma3_4b], pairs: [[lora, lora_de], [msp, lora_de]]}
      calibrators:
        - {datasets: [cifar100_all, cifar10_all, stanford_cars_all], models: [cnn, resnet18, wrn50]}
      shift:
        - {along: splits, datasets: [moons], models: [mlp], splits: [test, shear]}
        - {along: splits, datasets: [moons], models: [mlp], splits: [test, rotation]}
        - {along: splits, datasets: [moons], models: [mlp], splits: [test, translation]}
        - {along: splits, datasets: [cifar10_all], models: [resnet18], evaluate_on: cifar10c,
           splits: [severity1, severity2, severity3, severity4, severity5]}
        - {along: splits, datasets: [camelyon17_all], models: [resnet18], splits: [id_val, val]}
        - {along: splits, datasets: [camelyon17_all], models: [resnet18], splits: [id_val, test]}
      loss_prediction:
        - {datasets: [cifar10_80, cifar100_80, stanford_cars_80_scaled], models: [resnet18],
           methods: [msp, temp, sat, de]}
      training_ece:
        - {datasets: [cifar100_all, cifar10_all, stanford_cars_all], models: [cnn, resnet18, wrn50]}

  paper:
    description: >-
      The experiments of Rabanser and Papernot (2025), and all of ours. The table of runs below gives the
      recipes that were used, and the comparison shows only cells trained by the paper's.
    device: cuda
    fewer_seeds:
      {with_mixup: 2, with_cutmix: 2, with_rand_augment: 2, with_distillation: 2, with_sam: 2,
       with_swa: 2, with_ema: 2, with_smoothing: 2, with_bootstrapping: 2, recommended: 2,
       dropout_cnn: 2, cifar10n_all: 2, gamblers_tuned: 1, selective_net_bn: 1}
    save_disk: *save_disk
    figures:
      <<: *numbered_figures
      budget:
        caption: >-
          Each model's own gap, split by witnesses: the other seeds and models. Capacity is drawn
          below zero where it is negative.
        rows:
          - [{plot: witnessed, each: datasets, datasets: [cifar10_all, cifar100_all, stanford_cars_all], models: [resnet18]}]
          - - {plot: witnessed, <<: &camelyon17 {datasets: [camelyon17_all], models: [resnet18], splits: [id_val, val, test]}, splits: [test]}
            - {plot: witnessed, each: datasets, datasets: [arc, mmlu], models: [gemma3_4b]}
      bound:
        caption: The paper's bound on the expected gap, from a posterior or from votes.
        rows:
          - - {plot: bound, <<: *moons_033}
            - {plot: bound, <<: &cifar10h {datasets: [cifar10_all], models: [resnet18], evaluate_on: cifar10h}}
            - {plot: bound, <<: &cifar10n_all {datasets: [cifar10_80], models: [resnet18], evaluate_on: cifar10n, splits: [all]}}
      leaderboard:
        <<: *cost
        rows:
          - [{plot: cost, datasets: [cifar10_all], models: [resnet18], methods: *every}]
          - - plot: cost
              datasets: [cifar100_all]
              models: [resnet18]
              methods: &without_history
                [msp, temp, max_logit, margin, entropy, energy, p_norm, knn, mahalanobis,
                 relative_mahalanobis, vim, react, head, confidnet, learned_final, sat,
                 sat_abstain, gamblers, gamblers_tuned,
                 selective_net, selective_net_bn, de, de_entropy, de_information, de_variation]
          - [{plot: cost, datasets: [stanford_cars_all], models: [resnet18], methods: *without_history}]
      remedies: *remedies_figure
    tables:
      <<: *numbered_tables
      pretrained:
        caption: >-
          The pretrained Gemma 3 (PT) beside the instruction-tuned one (IT). The paper names the IT
          models, but the accuracies in its table 4 equal those on the model card of the PT ones.
        metrics: [accuracy, eaurc, ece, option_mass]
        select:
          - {<<: &gemma {datasets: [arc, mmlu], models: [gemma3_4b, gemma3_12b]}, models: [gemma3_4b, gemma3_4b_pt, gemma3_12b, gemma3_12b_pt]}
          - {<<: *gemma, models: [gemma3_4b, gemma3_4b_pt], methods: [temp]}
      budget:
        <<: *budget
        select:
          - *moons_033
          - &voted {<<: *cifar10h, models: &three [cnn, resnet18, wrn50]}
          - *cifar10n_all
          - &main {datasets: [cifar100_all, cifar10_all, stanford_cars_all], models: *three}
          - *camelyon17
          - *gemma
      bound: {<<: *bound, select: [*moons_033, *voted, *cifar10n_all]}
      calibrators:
        <<: *calibrators
        select: [{<<: *main, methods: *calibrated}]
      leaderboard:
        <<: *leaderboard
        select:
          - {<<: *main, methods: *without_history}
          - {datasets: [cifar10_all], models: [cnn, resnet18], methods: [dynamics, learned]}
          - {datasets: [cifar100_all], models: [cnn], methods: [dynamics, learned]}
          - {<<: {datasets: [arc, mmlu], models: [gemma3_4b]}, methods: *for_language}
      remedies:
        <<: *remedies
        caption: >-
          Each remedy beside one plain model (MSP) and the ensemble of five (DE). The baselines of the
          network with dropout are SimpleCNN's.
        select:
          - {datasets: [cifar10_all], models: [resnet18], methods: *every_remedy}
          - {datasets: [cifar10_all], models: [cnn], methods: [recommended]}
          - {datasets: [cifar10_all], models: [dropout_cnn], methods: [with_dropout], against_model: cnn}
          - {<<: &cifar10c {datasets: [cifar10_all], models: [resnet18], evaluate_on: cifar10c,
               splits: [severity1, severity2, severity3, severity4, severity5]}, methods: *adapting, splits: [severity3]}
      adaptation: {<<: *adaptation, select: [{<<: *cifar10c, methods: *adapting}, {<<: *one_kind, datasets: [cifar10_all], models: [resnet18]}]}
      noisy_labels: {<<: *noisy_labels, select: [{datasets: [cifar10n_all], models: [resnet18], methods: *robust}]}
      shift_term:
        <<: *shift
        select: [*moons_shifted, *cifar10c, {<<: *camelyon17, splits: [val, test]}]
      answer_scores:
        <<: *answer_scores
        select: [{<<: *gemma, datasets: [nq_open], methods: *for_answers}]
      hospitals:
        caption: Camelyon17 by split and by hospital.
        select:
          - {<<: *camelyon17, splits: [id_val, "id_val:hospital=0", "id_val:hospital=3", "id_val:hospital=4", val, test]}
      slack: {<<: *slack, metrics: [eaurc, tie_slack, optimisation_slack], select: [*main]}
      loss_prediction: {<<: *loss_prediction, select: [&held_out {datasets: [cifar10_80, cifar100_80, stanford_cars_80_scaled], models: [resnet18], methods: *four}]}
    claims: *paper_claims

  pilot:
    description: >-
      A trial of the preset replication that should take about one GPU hour. It fetches and prepares all the
      data, which the real run reuses, and runs each dataset, model and kind of job briefly.
    device: cuda
    seeds: 2
    fewer_seeds: {sat: 1, lora: 1}
    pilot: {of: replication}
    figures:
      trial_curves:
        caption: Not a result. These models were trained for a few steps, and judged on a few rows.
        rows: [[{plot: curves, <<: &tried {datasets: [cifar10_all], models: [cnn], methods: *four}}]]
    tables:
      trial_numbers:
        caption: Not a result. These models were trained for a few steps, and judged on a few rows.
        select: [*tried, {datasets: [arc], models: [gemma3_4b], methods: [msp, temp, lora]}]
