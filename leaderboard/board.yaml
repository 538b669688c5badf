# Made by zslbench board declare from the suite 'board'; edits will be lost.
note: SS and PS are the standard and proposed splits. prototype, prototype-t, residual, auto, +ias, +ias-soft, +refine
  and +examples are our own. Where it applies, start from the untrained cosine, which gives auto most of its lead.
featured: [stzsl, stzsl-t]
control_wrappers: [random, zslas(keep=like(ias))]
reference: cosine
caveats: ['No figure was measured on the ResNet-101 features of published tables, so ours compare with each other
    only.', Each column is tuned on one validation fold. Only CUB and sun395 have three seeds., 'The neural methods
    run at compact CPU sizes, marked ¶. Their ranks are no verdict on their papers.', 'Our own methods and the whitening
    were designed on the development sets, partly with their test classes in view.', 'CUB''s features are ImageNet
    logits, and CLIP and SigLIP have probably met the classes of the other image sets.', 'Most methods depart from
    their papers somewhere, and several are re-derived. Choose an entry to see how.', 'IAS selects attributes for
    a base method. +ias-paper is its paper''s algorithm and +ias our variant, while +ias-soft only weights them.
    "Kept all" means that validation chose to leave the base as it is.', 'STZSL trains classifiers on samples borrowed
    from seen classes, where a two-step method goes through the class vectors.', 'An answer uses every set on which
    its entries ran, so it may have more sets than the overall rank.']
datasets:
  CUB: {role: development, modality: images, information: attributes}
  clinc150: {role: development, modality: text, information: names}
  banking77: {role: development, modality: text, information: names}
  cifar100-small: {role: development, modality: images, information: names, overall: false}
  AWA1: {role: development, modality: images, information: attributes, overall: false}
  apascal: {role: development, modality: images, information: attributes, overall: false}
  sun395: {role: confirmation, modality: images, information: attributes}
  cars: {role: confirmation, modality: images, information: names}
  ucf101: {role: confirmation, modality: images, information: names}
  aircraft: {role: confirmation, modality: images, information: names}
  dtd: {role: confirmation, modality: images, information: names}
  pets: {role: confirmation, modality: images, information: names}
  fewrel: {role: confirmation, modality: text, information: descriptions}
  huffpost: {role: confirmation, modality: text, information: names}
  stackexchange: {role: confirmation, modality: text, information: names}
  mtop: {role: confirmation, modality: text, information: names}
  grocery: {role: confirmation, modality: images, information: descriptions, overall: false}
  esc50: {role: confirmation, modality: audio, information: names, overall: false}
questions:
- {title: 'Which method to use?'}
- title: What does IAS gain?
  entries: [dap+ias-paper, latem+ias-paper, sae+ias-paper, dap+ias, latem+ias, sae+ias, dap+ias-soft, latem+ias-soft,
    sae+ias-soft]
  splits: [SS, PS]
  datasets: [sun395, CUB]
- title: Does STZSL beat two-step methods?
  entries: [stzsl, stzsl-t]
  against: [dap, latem, sae, eszsl, gfzsl, exem, prototype, gfzsl-t, prototype-t]
- title: What are unlabelled rows worth?
  entries: [prototype+refine, prototype+transclip, prototype+zlap]
- title: What is one example worth?
  entries: [auto+examples, logistic]
  against: [auto]
  track: examples
  splits: [shots1]
core: [auto, prototype, exem, gfzsl, eszsl, dap, sae, stzsl, stzsl-t, prototype-t, gfzsl-t, prototype+refine, prototype+transclip,
  prototype+zlap, latem, zla, cnzsl, dap+ias, latem+ias, sae+ias, dap+ias-soft, latem+ias-soft, sae+ias-soft]
columns:
- track: equal-help
  dataset: sun395
  features: CLIP-ViT-B32
  aux: attributes
  split: SS
  pin: d64cf24437207709f81c
  protocol: 3
  trials: 12
  folds: 1
  seeds: 3
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [sun395]
- track: equal-help
  dataset: sun395
  features: CLIP-ViT-B32
  aux: attributes
  split: PS
  pin: b7ed1278caf7bab514cc
  protocol: 3
  trials: 12
  folds: 1
  seeds: 3
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [sun395]
- track: equal-help
  dataset: CUB
  features: resnet_fc1000
  aux: attributes
  split: SS
  pin: a2b0f1f409294cb6a962
  protocol: 3
  trials: 12
  folds: 1
  seeds: 3
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [cub-resnet]
- track: equal-help
  dataset: CUB
  features: resnet_fc1000
  aux: attributes
  split: PS
  pin: 4ed2400e327d805f4685
  protocol: 3
  trials: 12
  folds: 1
  seeds: 3
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [cub-resnet]
- track: equal-help
  dataset: cars
  features: CLIP-ViT-B32
  aux: text-siglip:a photo of a {}.
  split: published
  pin: 6234f1a883d5af76e5c4
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [cars]
- track: equal-help
  dataset: ucf101
  features: CLIP-ViT-B32
  aux: text-siglip:a photo of a person {}.
  split: published
  pin: 67562116a2be60a596ae
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [ucf101]
- track: equal-help
  dataset: aircraft
  features: CLIP-ViT-B32
  aux: text-siglip:a photo of a {}, a type of aircraft.
  split: published
  pin: 563f73ea120717e8cacb
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [aircraft]
- track: equal-help
  dataset: dtd
  features: CLIP-ViT-B32
  aux: text-siglip:a photo of a {} texture.
  split: published
  pin: f06e8d31497f9c0a70c1
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [dtd]
- track: equal-help
  dataset: pets
  features: CLIP-ViT-B32
  aux: text-siglip:a photo of a {}, a type of pet.
  split: published
  pin: a99a6a8203feb5545b04
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [pets]
- track: equal-help
  dataset: fewrel
  features: all-MiniLM-L6-v2
  aux: text:descriptions
  split: published
  pin: 27406a6996fd422afdd6
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [fewrel]
- track: equal-help
  dataset: huffpost
  features: all-MiniLM-L6-v2
  aux: text
  split: published
  pin: f64da23fab51d90fe868
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [huffpost]
- track: equal-help
  dataset: clinc150
  features: all-MiniLM-L6-v2
  aux: text
  split: published
  pin: 81f1af46f6c0e98fba2c
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [clinc150]
- track: equal-help
  dataset: esc50
  features: whisper-tiny
  aux: text-minilm
  split: published
  pin: ea03bf3d05dcabc4d060
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [esc50]
- track: equal-help
  dataset: stackexchange
  features: all-MiniLM-L6-v2
  aux: text
  split: folds3
  pin: 54d06d5c0c87988cb581
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [stackexchange]
- track: equal-help
  dataset: mtop
  features: all-MiniLM-L6-v2
  aux: text
  split: folds3
  pin: a953e50bfa851742f127
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [mtop]
- track: equal-help
  dataset: banking77
  features: all-MiniLM-L6-v2
  aux: text
  split: folds3
  pin: 5bc6706b3a6a7698cca8
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [banking77]
- track: equal-help
  dataset: grocery
  features: siglip-base-patch16-224
  aux: text:descriptions
  split: folds3
  pin: 7cbeaf269f16d0a7581a
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [grocery]
- track: equal-help
  dataset: cifar100-small
  features: siglip-base-patch16-224
  aux: text:names
  split: folds3
  pin: e145b6d7637d02bdc8d5
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [cifar100-small]
- track: equal-help
  dataset: AWA1
  features: surf
  aux: attributes
  split: SS
  pin: 79fba04a111c649b3233
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
- track: equal-help
  dataset: AWA1
  features: surf
  aux: attributes
  split: PS
  pin: 0b60d00ee8c3f0dbd166
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
- track: equal-help
  dataset: apascal
  features: resnet50
  aux: attributes
  split: PS
  pin: 23ee531f1e94d7343350
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
- track: examples
  dataset: ucf101
  features: CLIP-ViT-B32
  aux: text-siglip:a photo of a person {}.
  split: published:shots1
  pin: 56e6f1198c501fc1bb43
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [ucf101]
- track: examples
  dataset: aircraft
  features: CLIP-ViT-B32
  aux: text-siglip:a photo of a {}, a type of aircraft.
  split: published:shots1
  pin: b3d4cbe44883aa5f6040
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [aircraft]
- track: examples
  dataset: dtd
  features: CLIP-ViT-B32
  aux: text-siglip:a photo of a {} texture.
  split: published:shots1
  pin: 835bc7c08eccc5018015
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [dtd]
- track: examples
  dataset: pets
  features: CLIP-ViT-B32
  aux: text-siglip:a photo of a {}, a type of pet.
  split: published:shots1
  pin: bdb88a4ccc58a57dcbde
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [pets]
- track: examples
  dataset: fewrel
  features: all-MiniLM-L6-v2
  aux: text:descriptions
  split: published:shots1
  pin: 87d605a9b9734afa5c95
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [fewrel]
- track: examples
  dataset: huffpost
  features: all-MiniLM-L6-v2
  aux: text
  split: published:shots1
  pin: 9c1564d808aabd457ca9
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [huffpost]
- track: examples
  dataset: clinc150
  features: all-MiniLM-L6-v2
  aux: text
  split: published:shots1
  pin: 66f79162f895f6a1691e
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [clinc150]
- track: examples
  dataset: CUB
  features: resnet_fc1000
  aux: attributes
  split: PS:shots1
  pin: f6cd33f9c93c8b98f039
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [cub-resnet]
- track: base-to-new
  dataset: fewrel
  features: all-MiniLM-L6-v2
  aux: text:descriptions
  split: base-new
  pin: bbf841625a68c222b05f
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [fewrel]
- track: base-to-new
  dataset: huffpost
  features: all-MiniLM-L6-v2
  aux: text
  split: base-new
  pin: 57a594100e25e2737454
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [huffpost]
- track: base-to-new
  dataset: stackexchange
  features: all-MiniLM-L6-v2
  aux: text
  split: base-new
  pin: 4c614efc8cfc0d05a9b6
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [stackexchange]
- track: base-to-new
  dataset: mtop
  features: all-MiniLM-L6-v2
  aux: text
  split: base-new
  pin: 138e0eeccef931f4fd0a
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [mtop]
- track: base-to-new
  dataset: grocery
  features: siglip-base-patch16-224
  aux: text:descriptions
  split: base-new
  pin: 51cda71b3a734305ebfd
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [grocery]
- track: base-to-new
  dataset: clinc150
  features: all-MiniLM-L6-v2
  aux: text
  split: base-new
  pin: 5c9deafcd6816b984b30
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [clinc150]
- track: base-to-new
  dataset: banking77
  features: all-MiniLM-L6-v2
  aux: text
  split: base-new
  pin: 6e6318f7877ee5739542
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [banking77]
- track: base-to-new
  dataset: cifar100-small
  features: siglip-base-patch16-224
  aux: text:names
  split: base-new
  pin: c437c27e6ceba57ef971
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  fetch: [cifar100-small]
- track: joint-space
  dataset: clinc150
  features: all-MiniLM-L6-v2
  aux: text
  split: published
  pin: 81f1af46f6c0e98fba2c
  protocol: 3
  trials: 50
  folds: 1
  fetch: [clinc150]
- track: joint-space
  dataset: clinc150
  features: all-MiniLM-L6-v2
  aux: text
  split: domains
  pin: 2f4b31714d7e9268ac1a
  protocol: 3
  trials: 50
  folds: 1
  fetch: [clinc150]
- track: joint-space
  dataset: clinc150
  features: all-MiniLM-L6-v2
  aux: text
  split: folds4
  pin: cac8a64e47e0c2ea7182
  protocol: 3
  trials: 50
  folds: 1
  fetch: [clinc150]
- track: joint-space
  dataset: banking77
  features: all-MiniLM-L6-v2
  aux: text
  split: folds4
  pin: 353f8b96eb83689f0a32
  protocol: 3
  trials: 50
  folds: 1
  fetch: [banking77]
- track: as-published
  dataset: CUB
  features: resnet_fc1000
  aux: attributes
  split: PS
  pin: 4ed2400e327d805f4685
  protocol: 3
  trials: 50
  folds: 1
  entries: [farhadi-paper, yu-paper, rforest-paper, hex-paper, jlse-paper, sms-paper, uda-paper, tmv-paper, dap-paper,
    iap-paper, conse-paper, amp-paper, eszsl-paper, sae-paper, sae-decoder-paper, llae-paper, ale-paper, sje-paper,
    devise-paper, latem-paper, sync-paper, gfzsl-paper, gfzsl-t-paper, exem-paper, mfmr-paper, mfmr-t-paper, stzsl-paper,
    stzsl-paper(c=1), stzsl-t-paper, 'stzsl-paper(c=1,decision=paper,preprocess=none)', dap-paper+ias, latem-paper+ias,
    sae-paper+ias, dap-paper+ias-paper, latem-paper+ias-paper, sae-paper+ias-paper]
  fetch: [cub-resnet]
- track: as-published
  dataset: sun395
  features: CLIP-ViT-B32
  aux: attributes
  split: PS
  pin: b7ed1278caf7bab514cc
  protocol: 3
  trials: 50
  folds: 1
  entries: [farhadi-paper, yu-paper, rforest-paper, hex-paper, jlse-paper, sms-paper, uda-paper, tmv-paper, dap-paper,
    iap-paper, conse-paper, amp-paper, eszsl-paper, sae-paper, sae-decoder-paper, llae-paper, ale-paper, sje-paper,
    devise-paper, latem-paper, sync-paper, gfzsl-paper, gfzsl-t-paper, exem-paper, mfmr-paper, mfmr-t-paper, stzsl-paper,
    stzsl-paper(c=1), stzsl-t-paper, 'stzsl-paper(c=1,decision=paper,preprocess=none)', dap-paper+ias, latem-paper+ias,
    sae-paper+ias, dap-paper+ias-paper, latem-paper+ias-paper, sae-paper+ias-paper]
  fetch: [sun395]
- {track: papers, dataset: CUB, features: vgg_fc7, aux: attributes, split: folds4, pin: 6711cb9af157c64944dd, protocol: 3,
  trials: 50, folds: 1}
- {track: papers, dataset: cifar10, features: resnet50, aux: word_vectors, split: pairs, pin: 56ec2da498a9de23be7b,
  protocol: 3, trials: 1, folds: 1}
- {track: papers, dataset: CUB, features: vgg_fc7, aux: attributes, split: folds4, pin: 6711cb9af157c64944dd, protocol: 3,
  trials: 1, folds: 1}
- track: controls
  dataset: CUB
  features: resnet_fc1000
  aux: attributes
  split: SS
  pin: a2b0f1f409294cb6a962
  protocol: 3
  trials: 12
  folds: 1
  entries: [eszsl(preprocess=none), eszsl(preprocess=whiten), sae(preprocess=none), sae(preprocess=whiten), gfzsl(preprocess=none),
    gfzsl(preprocess=whiten), prototype(preprocess=none), prototype(preprocess=whiten), ale(preprocess=none), ale(preprocess=whiten)]
  fetch: [cub-resnet]
- track: controls
  dataset: CUB
  features: resnet_fc1000
  aux: attributes
  split: PS
  pin: 4ed2400e327d805f4685
  protocol: 3
  trials: 12
  folds: 1
  entries: [eszsl(preprocess=none), eszsl(preprocess=whiten), sae(preprocess=none), sae(preprocess=whiten), gfzsl(preprocess=none),
    gfzsl(preprocess=whiten), prototype(preprocess=none), prototype(preprocess=whiten), ale(preprocess=none), ale(preprocess=whiten)]
  fetch: [cub-resnet]
- track: controls
  dataset: clinc150
  features: all-MiniLM-L6-v2
  aux: text
  split: published
  pin: 81f1af46f6c0e98fba2c
  protocol: 3
  trials: 12
  folds: 1
  entries: [eszsl(preprocess=none), eszsl(preprocess=whiten), sae(preprocess=none), sae(preprocess=whiten), gfzsl(preprocess=none),
    gfzsl(preprocess=whiten), prototype(preprocess=none), prototype(preprocess=whiten), ale(preprocess=none), ale(preprocess=whiten)]
  fetch: [clinc150]
- track: controls
  dataset: CUB
  features: resnet_fc1000
  aux: attributes
  split: PS:tail10
  pin: 73783de3388ac5be6992
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  entries: [prototype, prototype-t, gfzsl, gfzsl-t, dap, sae, prototype+refine, dap+refine, sae+refine, prototype+transclip,
    prototype+zlap]
  fetch: [cub-resnet]
- track: controls
  dataset: CUB
  features: resnet_fc1000
  aux: attributes
  split: PS:absent20
  pin: 3dd1631783d10ac54c12
  protocol: 3
  trials: 12
  folds: 1
  preprocess: [none, center, whiten]
  attributes: [unit, sqrt]
  entries: [prototype, prototype-t, gfzsl, gfzsl-t, dap, sae, prototype+refine, dap+refine, sae+refine, prototype+transclip,
    prototype+zlap]
  fetch: [cub-resnet]
