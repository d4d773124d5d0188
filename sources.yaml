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
