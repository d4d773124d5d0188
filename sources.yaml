# Where the public data and weights come from. This is a part of the config, as config.yaml is.

# The commit that `main` stands for. It is in no address, so for other weights set their `revision`.
commits:
  google/gemma-3-4b-it: 093f9f388b31de276ce2de164bdc2081324b9767
  google/gemma-3-12b-it: 96b6f1eccf38110c56df3a15bffe176da04bfd80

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
  clinc150:
    megabytes: 3
    files: {data_full.json: &clinc150 "sha256:36923c3705a59e08fe9c3883d8bc2dd966ef93e22cb78ac41171782a698d56e0"}
    origins:
      - downloads:
          https://raw.githubusercontent.com/clinc/oos-eval/828f8093932c8fe6ca7936c3d2e52903b1c523de/data/data_full.json: *clinc150

  # Other people's predictions, for the preset `zoo`. docs/zoo.md credits their makers.
  # The downloads are the files, in the same order.
  zoo_abe:
    megabytes: 3
    folder: zoo/abe
    files:
      test_labels.npy: sha256:fc48d9ecfdbeacce2dacf004498170f2df12e75e3485475017d2663b587a92f3
      seed0_test.npy: sha256:28e80ff7c2ee01507bd545177f8735e4c16918875c11cb23fe7f27ae641b66ca
      seed1_test.npy: sha256:eb9cad957350b46f25b01c4d6da30797326aaae25efdee77d47ed70d684a900c
      seed2_test.npy: sha256:fe23dd97742ee99ada1a40a58972ab7f1877b6d44c2ce6acbd4a58b72c734ce8
      seed3_test.npy: sha256:d7ae453d328df342ec0580409fb597549662ab9db3674fb436e3110b35c5d692
      seed4_test.npy: sha256:febf7048cec28f9c6125ad46a2e76b94db8ddb64c039103917a239479128332d
      cifar10_1_labels.npy: sha256:f0d9200b278269c2d99b782828b6d3863e0738a948e630c889a39e3743a78dad
      seed0_cifar10_1.npy: sha256:74e76df6f34c8323296065da1fa35d67abfabf540fa091190740e160eea04f06
      seed1_cifar10_1.npy: sha256:e208f6a750b123cab7cfbeb0e180877061c67ae4e284fe9e3ef59ab0d0e8a0a2
      seed2_cifar10_1.npy: sha256:abe7d11f4135ad8a505c394b49c7d248fbf90078ca60257b6a8383637660a15d
      seed3_cifar10_1.npy: sha256:8b6302ee8b486413eb745ed142bda395eaf0ff64587820b4e9a7554276344300
      seed4_cifar10_1.npy: sha256:01540bded91a52adf4fcb2b3029775b41d0d3469ff9083be55ecdb2f0eab579e
    origins:
      - unpack: null
        downloads:
          https://raw.githubusercontent.com/cellistigs/ensemble_attention/4fa44eedeabc87170f1131baeeb79a69b3b2314c/results/benchmark_ensemble_data/robust_results11-15-21_02%3A46.11_base_resnet18ind_labels.npy: null
          https://raw.githubusercontent.com/cellistigs/ensemble_attention/4fa44eedeabc87170f1131baeeb79a69b3b2314c/results/benchmark_ensemble_data/robust_results11-15-21_02%3A46.11_base_resnet18ind_preds.npy: null
          https://raw.githubusercontent.com/cellistigs/ensemble_attention/4fa44eedeabc87170f1131baeeb79a69b3b2314c/results/benchmark_ensemble_data/robust_results11-15-21_03%3A01.22_base_resnet18ind_preds.npy: null
          https://raw.githubusercontent.com/cellistigs/ensemble_attention/4fa44eedeabc87170f1131baeeb79a69b3b2314c/results/benchmark_ensemble_data/robust_results11-15-21_03%3A16.31_base_resnet18ind_preds.npy: null
          https://raw.githubusercontent.com/cellistigs/ensemble_attention/4fa44eedeabc87170f1131baeeb79a69b3b2314c/results/benchmark_ensemble_data/robust_results11-15-21_03%3A31.40_base_resnet18ind_preds.npy: null
          https://raw.githubusercontent.com/cellistigs/ensemble_attention/4fa44eedeabc87170f1131baeeb79a69b3b2314c/results/benchmark_ensemble_data/robust_results11-15-21_03%3A46.53_base_resnet18ind_preds.npy: null
          https://raw.githubusercontent.com/cellistigs/ensemble_attention/4fa44eedeabc87170f1131baeeb79a69b3b2314c/results/benchmark_ensemble_data/robust_results11-15-21_02%3A46.11_base_resnet18ood_labels.npy: null
          https://raw.githubusercontent.com/cellistigs/ensemble_attention/4fa44eedeabc87170f1131baeeb79a69b3b2314c/results/benchmark_ensemble_data/robust_results11-15-21_02%3A46.11_base_resnet18ood_preds.npy: null
          https://raw.githubusercontent.com/cellistigs/ensemble_attention/4fa44eedeabc87170f1131baeeb79a69b3b2314c/results/benchmark_ensemble_data/robust_results11-15-21_03%3A01.22_base_resnet18ood_preds.npy: null
          https://raw.githubusercontent.com/cellistigs/ensemble_attention/4fa44eedeabc87170f1131baeeb79a69b3b2314c/results/benchmark_ensemble_data/robust_results11-15-21_03%3A16.31_base_resnet18ood_preds.npy: null
          https://raw.githubusercontent.com/cellistigs/ensemble_attention/4fa44eedeabc87170f1131baeeb79a69b3b2314c/results/benchmark_ensemble_data/robust_results11-15-21_03%3A31.40_base_resnet18ood_preds.npy: null
          https://raw.githubusercontent.com/cellistigs/ensemble_attention/4fa44eedeabc87170f1131baeeb79a69b3b2314c/results/benchmark_ensemble_data/robust_results11-15-21_03%3A46.53_base_resnet18ood_preds.npy: null
  zoo_mukhoti:
    megabytes: 8
    folder: zoo/mukhoti
    files:
      cifar10_resnet50/test_logits.npy: sha256:bba5e075bcbf0c240d8f1dc6085a7368676b9f5fa26e27de34c2105be949e004
      cifar10_resnet50/test_labels.npy: sha256:fc48d9ecfdbeacce2dacf004498170f2df12e75e3485475017d2663b587a92f3
      cifar10_resnet50/val_logits.npy: sha256:4b375ffb8cf5241b8707355c714181d58240fb866dfd2b4992d2fc20fcf534a2
      cifar10_resnet50/val_labels.npy: sha256:0018eec5ce5885987100b8f027c5abf443c487fd2712187a87f4bb12c7938f99
      cifar10_wide_resnet/test_logits.npy: sha256:04c41fa3f1f69ee06e22147e8a873774f3a341a4670b2ecd93b49ab222ac4e57
      cifar10_wide_resnet/test_labels.npy: sha256:fc48d9ecfdbeacce2dacf004498170f2df12e75e3485475017d2663b587a92f3
      cifar10_wide_resnet/val_logits.npy: sha256:0391b220d2a7a230626483fa49e0295fdbe546031919bcfd1c9362e848dbf910
      cifar10_wide_resnet/val_labels.npy: sha256:ad0a67bbddd2900b3b3f0a329ac69108e9e74059e9852e0f51d97a0c8bfd88a5
      cifar100_wide_resnet/test_logits.npy: sha256:36f52beaa33eedd7eecf51317e52f876b00034ce16e606b4e2f40bf07f2fe951
      cifar100_wide_resnet/test_labels.npy: sha256:ee5dfa694d36349ce0d281da1bf04170fe6e2aff7b50592b32f20fa2b88894a6
      cifar100_wide_resnet/val_logits.npy: sha256:701717e9426d6ea4bae7b924d685779a13359f257c1620e7a5acf96078f98595
      cifar100_wide_resnet/val_labels.npy: sha256:91d12d4679fb6b66de03fd46eaefe8def51117e5ea72479963581ba82b5a08f3
    origins:
      - unpack: null
        downloads:
          https://raw.githubusercontent.com/AIgen/df-posthoc-calibration/2e41ac939f23e5b20d2910000d887ba33c3af402/data/cifar10_resnet50/test_logits.npy: null
          https://raw.githubusercontent.com/AIgen/df-posthoc-calibration/2e41ac939f23e5b20d2910000d887ba33c3af402/data/cifar10_resnet50/test_labels.npy: null
          https://raw.githubusercontent.com/AIgen/df-posthoc-calibration/2e41ac939f23e5b20d2910000d887ba33c3af402/data/cifar10_resnet50/val_logits.npy: null
          https://raw.githubusercontent.com/AIgen/df-posthoc-calibration/2e41ac939f23e5b20d2910000d887ba33c3af402/data/cifar10_resnet50/val_labels.npy: null
          https://raw.githubusercontent.com/AIgen/df-posthoc-calibration/2e41ac939f23e5b20d2910000d887ba33c3af402/data/cifar10_wide_resnet/test_logits.npy: null
          https://raw.githubusercontent.com/AIgen/df-posthoc-calibration/2e41ac939f23e5b20d2910000d887ba33c3af402/data/cifar10_wide_resnet/test_labels.npy: null
          https://raw.githubusercontent.com/AIgen/df-posthoc-calibration/2e41ac939f23e5b20d2910000d887ba33c3af402/data/cifar10_wide_resnet/val_logits.npy: null
          https://raw.githubusercontent.com/AIgen/df-posthoc-calibration/2e41ac939f23e5b20d2910000d887ba33c3af402/data/cifar10_wide_resnet/val_labels.npy: null
          https://raw.githubusercontent.com/AIgen/df-posthoc-calibration/2e41ac939f23e5b20d2910000d887ba33c3af402/data/cifar100_wide_resnet/test_logits.npy: null
          https://raw.githubusercontent.com/AIgen/df-posthoc-calibration/2e41ac939f23e5b20d2910000d887ba33c3af402/data/cifar100_wide_resnet/test_labels.npy: null
          https://raw.githubusercontent.com/AIgen/df-posthoc-calibration/2e41ac939f23e5b20d2910000d887ba33c3af402/data/cifar100_wide_resnet/val_logits.npy: null
          https://raw.githubusercontent.com/AIgen/df-posthoc-calibration/2e41ac939f23e5b20d2910000d887ba33c3af402/data/cifar100_wide_resnet/val_labels.npy: null
  zoo_chen:
    megabytes: 10
    folder: zoo/chen
    files:
      cifar10_resnet-20/scores.npy: sha256:885787701a30e8d15c1108c40f4dccce9714d54c3a94583b33b16b6bf63999fa
      cifar10_resnet-20/targets.npy: sha256:66f9a58d50e4ddc50e1fc698ea759325fedd091ae85b67ddf9d092ac5eabb65c
      cifar10_vgg19_bn/scores.npy: sha256:a2d39341e5a1b54254581f133d12bec28c25151956b69d5376017fb8f7f9ec73
      cifar10_vgg19_bn/targets.npy: sha256:ff669c54139e75decf3c2e5ae25f3e03757e7bf589b075c9a3d9aab37d6312f8
      cifar10_repvgg_a2/scores.npy: sha256:bfdbe47f9898160dd6e90933d4780a99309bf4f59945477a61a54d04cdef30ac
      cifar10_repvgg_a2/targets.npy: sha256:b715def1e4eef3667bff9b5d38cededee23f23e70d554c3cdb459c0fed727a41
      cifar100_resnet-20/scores.npy: sha256:f46d2ca72317f38df9d38d8af19a9c46ab8ce21179276e3956ddad0c7902a2b0
      cifar100_resnet-20/targets.npy: sha256:4493c2838b7813c9456f6a6a926fa65440529037bde7e8ef1f21390917fe4eae
      cifar100_repvgg_a2/scores.npy: sha256:3c9235e51b7fab6b84bd89bf0af521be836b626c86b1dc90137684f7f338e394
      cifar100_repvgg_a2/targets.npy: sha256:6733e17ae0c7762bdb5b8b9fefcee04bf0f295c667542386b0045e081b3fecc7
    origins:
      - unpack: null
        downloads:
          https://raw.githubusercontent.com/luferrer/expected_cost/96253fe48a4ab0f5934b252fb38351bd1838aa14/notebooks/data/cifar10_resnet-20/scores.npy: null
          https://raw.githubusercontent.com/luferrer/expected_cost/96253fe48a4ab0f5934b252fb38351bd1838aa14/notebooks/data/cifar10_resnet-20/targets.npy: null
          https://raw.githubusercontent.com/luferrer/expected_cost/96253fe48a4ab0f5934b252fb38351bd1838aa14/notebooks/data/cifar10_vgg19_bn/scores.npy: null
          https://raw.githubusercontent.com/luferrer/expected_cost/96253fe48a4ab0f5934b252fb38351bd1838aa14/notebooks/data/cifar10_vgg19_bn/targets.npy: null
          https://raw.githubusercontent.com/luferrer/expected_cost/96253fe48a4ab0f5934b252fb38351bd1838aa14/notebooks/data/cifar10_repvgg_a2/scores.npy: null
          https://raw.githubusercontent.com/luferrer/expected_cost/96253fe48a4ab0f5934b252fb38351bd1838aa14/notebooks/data/cifar10_repvgg_a2/targets.npy: null
          https://raw.githubusercontent.com/luferrer/expected_cost/96253fe48a4ab0f5934b252fb38351bd1838aa14/notebooks/data/cifar100_resnet-20/scores.npy: null
          https://raw.githubusercontent.com/luferrer/expected_cost/96253fe48a4ab0f5934b252fb38351bd1838aa14/notebooks/data/cifar100_resnet-20/targets.npy: null
          https://raw.githubusercontent.com/luferrer/expected_cost/96253fe48a4ab0f5934b252fb38351bd1838aa14/notebooks/data/cifar100_repvgg_a2/scores.npy: null
          https://raw.githubusercontent.com/luferrer/expected_cost/96253fe48a4ab0f5934b252fb38351bd1838aa14/notebooks/data/cifar100_repvgg_a2/targets.npy: null
  zoo_gemma3_4b_it:
    megabytes: 8
    folder: zoo/gemma3_4b_it
    files:
      samples_mmlu_abstract_algebra_2025-09-25T09-53-24.656847.jsonl: sha256:0a3f8e534a76898caf9dcde5fee00e39fc035fd6530ba144b1a597bfb1bd5b36
      samples_mmlu_anatomy_2025-09-25T09-53-24.656847.jsonl: sha256:38d9c9f7990a5214592e89862535f782e97777a8b8ed419a3d75eaa6c9252f18
      samples_mmlu_astronomy_2025-09-25T09-53-24.656847.jsonl: sha256:dffed0fbf68cea715650b46a3fa5c2639324de11624cf0158bc670c82d28cf4d
      samples_mmlu_college_biology_2025-09-25T09-53-24.656847.jsonl: sha256:8b77f3b03064b8120b93f858dbf6e3dd9faf3fea91ea5a6d05fba0d33d67d337
      samples_mmlu_college_chemistry_2025-09-25T09-53-24.656847.jsonl: sha256:7b23b64776f82b7071933c2cd8aac7207d0395506e78e129e1d38f2ced3af51b
      samples_mmlu_college_computer_science_2025-09-25T09-53-24.656847.jsonl: sha256:61ca714e36318904a3eadb2a9c4a5ca7848ebf12a78339e49f0ccb5538c91ca6
      samples_mmlu_college_mathematics_2025-09-25T09-53-24.656847.jsonl: sha256:9a95c48981330306193e29b5b35cedab832922f6ed727b8435649c5a0a30833f
      samples_mmlu_college_physics_2025-09-25T09-53-24.656847.jsonl: sha256:037c33d0f04c1f59520ae623acca88f6973a05353a52950f4bc8620001053970
      samples_mmlu_computer_security_2025-09-25T09-53-24.656847.jsonl: sha256:c2ee1fbb202c49a5f048832a4e6fbd078dc836abea909890f39cfba032eeb257
      samples_mmlu_conceptual_physics_2025-09-25T09-53-24.656847.jsonl: sha256:5d2796792a2e3983a711573c68a69d192d77da217241e6b3918fe53ddf3e39e6
      samples_mmlu_electrical_engineering_2025-09-25T09-53-24.656847.jsonl: sha256:df4cb6d898b55345e3db6a7666122a78dcfb0974c74c517f58e26d335a9a51d8
      samples_mmlu_elementary_mathematics_2025-09-25T09-53-24.656847.jsonl: sha256:120b7ef8aa2d9d90258f2768de4a1fa482a7cdee9fc13cea3b0f58b1311f2e87
      samples_mmlu_high_school_biology_2025-09-25T09-53-24.656847.jsonl: sha256:e1ef36c605331c0a3b56b284181adeb4570a1329a89bf8c171e7ef978b9c96d0
      samples_mmlu_high_school_chemistry_2025-09-25T09-53-24.656847.jsonl: sha256:cfc597b50809eafd35ca7d7c10404b2621129a0deaf8fbb13a9961488d2ce6f5
      samples_mmlu_high_school_computer_science_2025-09-25T09-53-24.656847.jsonl: sha256:06b6ea4387810e3d1156819252736587cd315366c78586708c600f2f1b351a47
      samples_mmlu_high_school_mathematics_2025-09-25T09-53-24.656847.jsonl: sha256:e393b1acffd3a5f91a9210fd4dcaa7ef2d1459d9629bdb4c97e88818d3230b71
      samples_mmlu_high_school_physics_2025-09-25T09-53-24.656847.jsonl: sha256:de0804878e32a22bd374a640d767f86b68e249b60e69432f4c2f51e6e7d242b0
      samples_mmlu_high_school_statistics_2025-09-25T09-53-24.656847.jsonl: sha256:157e2045e7e35cb5202594d5afac91ca895ae4fb3531c2e8ee0c26933252cb89
      samples_mmlu_machine_learning_2025-09-25T09-53-24.656847.jsonl: sha256:a8f2ebf46a02c9035a298e2f85dfe37372a70b06bdac2142691c0fe0ec37f945
    origins:
      - unpack: null
        downloads:
          https://raw.githubusercontent.com/mayflower6157/lm_benchmark/1a624e048a7d90d7fb229a9f0ee4c2d9c564ba28/results/reasoning_Gemma/google__gemma-3-4b-it/samples_mmlu_abstract_algebra_2025-09-25T09-53-24.656847.jsonl: null
          https://raw.githubusercontent.com/mayflower6157/lm_benchmark/1a624e048a7d90d7fb229a9f0ee4c2d9c564ba28/results/reasoning_Gemma/google__gemma-3-4b-it/samples_mmlu_anatomy_2025-09-25T09-53-24.656847.jsonl: null
          https://raw.githubusercontent.com/mayflower6157/lm_benchmark/1a624e048a7d90d7fb229a9f0ee4c2d9c564ba28/results/reasoning_Gemma/google__gemma-3-4b-it/samples_mmlu_astronomy_2025-09-25T09-53-24.656847.jsonl: null
          https://raw.githubusercontent.com/mayflower6157/lm_benchmark/1a624e048a7d90d7fb229a9f0ee4c2d9c564ba28/results/reasoning_Gemma/google__gemma-3-4b-it/samples_mmlu_college_biology_2025-09-25T09-53-24.656847.jsonl: null
          https://raw.githubusercontent.com/mayflower6157/lm_benchmark/1a624e048a7d90d7fb229a9f0ee4c2d9c564ba28/results/reasoning_Gemma/google__gemma-3-4b-it/samples_mmlu_college_chemistry_2025-09-25T09-53-24.656847.jsonl: null
          https://raw.githubusercontent.com/mayflower6157/lm_benchmark/1a624e048a7d90d7fb229a9f0ee4c2d9c564ba28/results/reasoning_Gemma/google__gemma-3-4b-it/samples_mmlu_college_computer_science_2025-09-25T09-53-24.656847.jsonl: null
          https://raw.githubusercontent.com/mayflower6157/lm_benchmark/1a624e048a7d90d7fb229a9f0ee4c2d9c564ba28/results/reasoning_Gemma/google__gemma-3-4b-it/samples_mmlu_college_mathematics_2025-09-25T09-53-24.656847.jsonl: null
          https://raw.githubusercontent.com/mayflower6157/lm_benchmark/1a624e048a7d90d7fb229a9f0ee4c2d9c564ba28/results/reasoning_Gemma/google__gemma-3-4b-it/samples_mmlu_college_physics_2025-09-25T09-53-24.656847.jsonl: null
          https://raw.githubusercontent.com/mayflower6157/lm_benchmark/1a624e048a7d90d7fb229a9f0ee4c2d9c564ba28/results/reasoning_Gemma/google__gemma-3-4b-it/samples_mmlu_computer_security_2025-09-25T09-53-24.656847.jsonl: null
          https://raw.githubusercontent.com/mayflower6157/lm_benchmark/1a624e048a7d90d7fb229a9f0ee4c2d9c564ba28/results/reasoning_Gemma/google__gemma-3-4b-it/samples_mmlu_conceptual_physics_2025-09-25T09-53-24.656847.jsonl: null
          https://raw.githubusercontent.com/mayflower6157/lm_benchmark/1a624e048a7d90d7fb229a9f0ee4c2d9c564ba28/results/reasoning_Gemma/google__gemma-3-4b-it/samples_mmlu_electrical_engineering_2025-09-25T09-53-24.656847.jsonl: null
          https://raw.githubusercontent.com/mayflower6157/lm_benchmark/1a624e048a7d90d7fb229a9f0ee4c2d9c564ba28/results/reasoning_Gemma/google__gemma-3-4b-it/samples_mmlu_elementary_mathematics_2025-09-25T09-53-24.656847.jsonl: null
          https://raw.githubusercontent.com/mayflower6157/lm_benchmark/1a624e048a7d90d7fb229a9f0ee4c2d9c564ba28/results/reasoning_Gemma/google__gemma-3-4b-it/samples_mmlu_high_school_biology_2025-09-25T09-53-24.656847.jsonl: null
          https://raw.githubusercontent.com/mayflower6157/lm_benchmark/1a624e048a7d90d7fb229a9f0ee4c2d9c564ba28/results/reasoning_Gemma/google__gemma-3-4b-it/samples_mmlu_high_school_chemistry_2025-09-25T09-53-24.656847.jsonl: null
          https://raw.githubusercontent.com/mayflower6157/lm_benchmark/1a624e048a7d90d7fb229a9f0ee4c2d9c564ba28/results/reasoning_Gemma/google__gemma-3-4b-it/samples_mmlu_high_school_computer_science_2025-09-25T09-53-24.656847.jsonl: null
          https://raw.githubusercontent.com/mayflower6157/lm_benchmark/1a624e048a7d90d7fb229a9f0ee4c2d9c564ba28/results/reasoning_Gemma/google__gemma-3-4b-it/samples_mmlu_high_school_mathematics_2025-09-25T09-53-24.656847.jsonl: null
          https://raw.githubusercontent.com/mayflower6157/lm_benchmark/1a624e048a7d90d7fb229a9f0ee4c2d9c564ba28/results/reasoning_Gemma/google__gemma-3-4b-it/samples_mmlu_high_school_physics_2025-09-25T09-53-24.656847.jsonl: null
          https://raw.githubusercontent.com/mayflower6157/lm_benchmark/1a624e048a7d90d7fb229a9f0ee4c2d9c564ba28/results/reasoning_Gemma/google__gemma-3-4b-it/samples_mmlu_high_school_statistics_2025-09-25T09-53-24.656847.jsonl: null
          https://raw.githubusercontent.com/mayflower6157/lm_benchmark/1a624e048a7d90d7fb229a9f0ee4c2d9c564ba28/results/reasoning_Gemma/google__gemma-3-4b-it/samples_mmlu_machine_learning_2025-09-25T09-53-24.656847.jsonl: null
  zoo_imagenet:
    megabytes: 4
    folder: zoo/imagenet
    files:
      mobilenetv3_large_100.csv: sha256:a4e07d5a8c4c4bbdcc206b369130227820db435f9233e8579a0386bee2051695
      efficientnet_b3a.csv: sha256:c8402811815716aef8e8312f4e1a9f71516c8f99d9102374d3da6a5cd1704ef9
      gluon_senet154.csv: sha256:af3541f4fb4eb9a6f2ebc862d8aa47e102d0e096c9319184ec6a124c0ce70443
    origins:
      - unpack: null
        downloads:
          https://raw.githubusercontent.com/hollance/reliability-diagrams/e133f3d3a63356920c7d5cb7b032c3e03b38afb5/results/ImageNet_pytorch-image-models/mobilenetv3_large_100.csv: null
          https://raw.githubusercontent.com/hollance/reliability-diagrams/e133f3d3a63356920c7d5cb7b032c3e03b38afb5/results/ImageNet_pytorch-image-models/efficientnet_b3a.csv: null
          https://raw.githubusercontent.com/hollance/reliability-diagrams/e133f3d3a63356920c7d5cb7b032c3e03b38afb5/results/ImageNet_pytorch-image-models/gluon_senet154.csv: null
