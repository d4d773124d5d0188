# The paper's recipe with 100 images held out and not 5,000, to measure what the hold-out costs.
# To train it: snakemake all_images --cores 2 --configfile results/reference/all_images/all_images.yaml --config cpu_threads=2

datasets:
  cifar10_nearly_all:
    title: CIFAR-10, 49,900 images
    loader: selgap.data.cifar:cifar10
    approximate_rows: 60000
    source: cifar10
    view: {crop: 32, padding: 4, flip: true}
    validation: 0.002

presets:
  all_images:
    description: SimpleCNN by the paper's recipe, on nearly all of CIFAR-10's training images.
    seeds: 1
    tables:
      all_images:
        caption: SimpleCNN after 200 epochs on 49,900 images of CIFAR-10.
        metrics: [accuracy, eaurc, ece]
        select: [{datasets: [cifar10_nearly_all], models: [cnn], methods: [msp]}]
