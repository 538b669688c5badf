# What is loaded and compared. docs/plugins.md describes the format.
plugins:
  - zslbench_plugins.datasets.*
  - zslbench_plugins.auxiliaries.*
  - zslbench_plugins.methods.*
  - zslbench_plugins.postprocessors.*
  - zslbench_plugins.analyses.*
  # Loaded apart from their methods, so that editing a study outdates no record.
  - zslbench_plugins.methods.stzsl.studies
  - zslbench_plugins.postprocessors.ias.studies

recipe_reader: zslbench_plugins.datasets.recipes:Recipes  # of the `recipes` in a user's registry
table_reader: zslbench_plugins.datasets.layouts.labelled_rows:read  # of a model's new classes and examples

entries:
  # The linear and probabilistic methods as published; docs/as-published.md gives the source of each choice.
  dap-paper: "dap(recipe=paper,preprocess=l2,attributes=binary,ridge=[0.01,0.1,1,10])"
  iap-paper: "iap(recipe=paper,preprocess=l2,attributes=binary,ridge=[0.001,0.01,0.1,1,10])"
  conse-paper: "conse(recipe=paper,preprocess=none,attributes=unit,ridge=[1,10,100,1e3,1e4,1e5],top=[1,10,1000])"
  amp-paper: "amp(recipe=paper,preprocess=none,attributes=unit,ridge=[1,10,100,1e3,1e4,1e5],links=[2,4,8,16],neighbours=2,top=5)"
  eszsl-paper: "eszsl(preprocess=none,attributes=unit,gamma=[0.001,0.01,0.1,1,10,100,1000],lam=[0.001,0.01,0.1,1,10,100,1000])"
  sae-paper: "sae(preprocess=l2,attributes=unit,direction=encoder,lam=[0.01,0.03,0.1,0.2,0.5,1,2,5,10,30,100,300,1000,5000,5e4,5e5])"
  sae-decoder-paper: "sae(preprocess=l2,attributes=unit,direction=decoder,lam=[0.01,0.03,0.1,0.2,0.5,1,2,5,10,30,100,300,1000,5000,5e4,5e5])"
  llae-paper: "llae(recipe=paper,preprocess=none,attributes=raw,lam=[0.6,6,60,600,6e3,6e4,6e5,6e6,6e7],beta=[8e3,8e7,8e11],rank=[0.42,0.9],direction=[decoder,encoder],dropout=0.05,rounds=5)"
  ale-paper: "ale(recipe=paper,preprocess=l2,attributes=unit,margin=1,rate=[0.01,0.03,0.1,0.3,1],epochs=100)"
  sje-paper: "sje(recipe=paper,preprocess=standard,attributes=unit,margin=1,rate=[1e-4,1e-3,0.01,0.1,1],epochs=100)"
  devise-paper: "devise(recipe=paper,preprocess=l2,attributes=unit,margin=[0.1,1],rate=[0.01,0.1,1],epochs=100)"
  latem-paper: "latem(recipe=paper,preprocess=standard,attributes=unit,rate=[0.001,0.01,0.1],maps=[2,4],epochs=150)"
  sync-paper: "sync(recipe=paper,preprocess=l2,attributes=unit,ridge=[9.313e-10,3.725e-9,1.49e-8,5.96e-8,2.384e-7,9.537e-7,3.815e-6,1.526e-5,6.104e-5,0.0002441,0.0009766,0.00390625],sigma=[0.03125,0.0625,0.125,0.25,0.5,1,2,4,8,16,32])"
  exem-paper: "exem(recipe=paper,preprocess=l2,attributes=unit,gamma=[0.0625,0.125,0.25,0.5,1,2,4,8,16],c=[0.03125,0.0625,0.125,0.25,0.5,1,2,4,8,16,32],nu=[0.00390625,0.0078125,0.015625,0.03125,0.0625,0.125,0.25,0.5,1],dimensions=[500,1000])"
  gfzsl-paper: "gfzsl(recipe=paper,preprocess=none,attributes=unit,mean_ridge=[0.01,0.1,1],variance_ridge=[1e7,1e8],floor=0.05)"
  gfzsl-t-paper: "gfzsl-t(recipe=paper,preprocess=none,attributes=unit,mean_ridge=[0.01,0.1,1],variance_ridge=[1e7,1e8],floor=0.05,prior_rows=10,rounds=1000)"
  mfmr-paper: "mfmr(recipe=paper,preprocess=l2,attributes=unit,direction=encoder,lam=[0.01,0.1,1,10,100],neighbours=10,rounds=100)"
  mfmr-t-paper: "mfmr-t(recipe=paper,preprocess=l2,attributes=unit,direction=decoder,lam=[0.01,0.1,1,10,100],gamma=[0.01,0.1,1,10,100],neighbours=10,rounds=100)"
  farhadi-paper: "farhadi(recipe=paper,preprocess=l2,attributes=binary,ridge=[0.01,0.1,1,10])"
  yu-paper: "yu(recipe=paper,preprocess=l2,attributes=unit,similar=5,columns=500,eta=[1,3,10],ridge=[0.01,0.1,1,10])"
  rforest-paper: "rforest(recipe=paper,preprocess=l2,attributes=binary,trees=100,splits=8,ridge=[0.1,1],depth=[4,6,8])"
  hex-paper: "hex(recipe=paper,preprocess=none,attributes=binary,class_term=1,ridge=[100,1e3,1e4,1e5,1e6])"
  jlse-paper: "jlse(preprocess=l2,attributes=unit,mu=1,row_atoms=200,lam=[0.001,0.01,0.1],gamma=[0.01,0.1,1])"
  caap-paper: "caap(recipe=paper,preprocess=l2,attributes=binary,words='sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41',attribute_names=true,rank=16,lam=[0.1,1,10],threshold=[0.3,0.5,0.7],ridge=[0.1,1])"
  sms-paper: "sms(recipe=paper,preprocess=l2,attributes=unit,beta=[0.01,0.1,1],lam=[0.1,1,10],alpha=[0.01,0.1,1,10])"
  uda-paper: "uda(centre=false,preprocess=l2,attributes=unit,lam1=1,lam3=0.01,lam2=[0.001,0.01,0.1],lam=[0.1,1,10])"
  tmv-paper: "tmv(recipe=paper,preprocess=standard,attributes=unit,components=100000,power=4,neighbours=30,alpha=0.5,share=0.8,shrink=[0.0001,0.01],ridge=[0.1,1])"
  mmzsl-paper: "mmzsl(preprocess=l2,attributes=unit,class_term=0,sharpness=5,imbalance=1.1,ridge=[0.003,0.01,0.03,0.1])"
  lrl-paper: "lrl(preprocess=l2,attributes=unit,rho=1,sharpness=5,imbalance=1.1,alpha=[0.01,0.03,0.1],beta=[0.3,3])"
  gda-paper: "gda(preprocess=l2,attributes=unit,neighbours=64,alpha=[1e-4,1e-3,0.01,0.1,1,10,100])"
  tip-adapter-paper: "tip-adapter(preprocess=l2,attributes=unit,alpha=[0.1,0.5,1,2,3,4,5],beta=[0.1,1,2,4,5.5,8,12])"
  cosine-paper: "cosine(preprocess=none,attributes=unit)"

  stzsl-paper: "stzsl(recipe=paper,preprocess=l2,attributes=raw,ridge=1e-4,class_map=identity,distance=euclidean,base=svm,cap=false,delta=5,decision=expected,graph_p=rescaled,c=folds,m_s=paper,beta=[1e-3,0.01,0.1,1,10,100,1000])"
  stzsl-t-paper: "stzsl-t(recipe=paper,preprocess=l2,attributes=raw,ridge=1e-4,class_map=identity,distance=euclidean,base=svm,cap=false,delta=5,decision=expected,graph_p=rescaled,c=folds,m_s=paper,m_t=paper,rounds=10,beta=[1e-3,0.01,0.1,1,10,100,1000])"
  # The neural methods at full size, for a GPU. Epochs and rates are those of the public code for CUB;
  # f-VAEGAN's come from TF-VAEGAN's. Each method's docstring says what still departs. L-BFGS ignores CMT's rate.
  # The size in the GANZrl paper is not known.
  fclswgan-paper: "fclswgan(preprocess=minmax,attributes=unit,components=0,hidden=4096,latent=0,epochs=56,validate_every=2,max_steps=0,batch=64,rate=1e-4,critic_rate=1e-4,critic_steps=5,decay=0,average=false,beta=0.01,softmax=authors,examples=300,softmax_epochs=25,softmax_rate=1e-3)"
  fvaegan-paper: "fvaegan(preprocess=minmax,attributes=unit,components=0,hidden=4096,latent=0,epochs=600,validate_every=10,max_steps=0,batch=64,rate=1e-4,critic_rate=1e-4,critic_steps=5,decay=0,average=false,gamma=10,softmax=authors,examples=300,softmax_epochs=25,softmax_rate=1e-3)"
  fvaegan-t-paper: "fvaegan-t(preprocess=minmax,attributes=unit,components=0,hidden=4096,latent=0,epochs=600,validate_every=10,max_steps=0,batch=64,rate=1e-4,critic_rate=1e-4,critic_steps=5,decay=0,average=false,gamma=10,gamma2=10,softmax=authors,examples=300,softmax_epochs=25,softmax_rate=1e-3)"
  cadavae-paper: "cadavae(preprocess=minmax,attributes=unit,components=0,hidden=1560,latent=64,beta=0.25,gamma=2.37,delta=8.13,sampler=authors,epochs=100,validate_every=10,max_steps=0,batch=50,rate=1.5e-4,average=false,softmax=authors,examples=200,softmax_epochs=22,softmax_batch=32,softmax_rate=1e-3)"
  cnzsl-paper: "cnzsl(preprocess=none,attributes=unit,components=0,hidden=1024,scale=25,decay=1e-4,epochs=50,validate_every=1,max_steps=0,rate=5e-4,average=false)"
  cmt-paper: "cmt(preprocess=standard,attributes=unit,components=0,hidden=200,solver=lbfgs,epochs=500,max_steps=0,lam=1e-4,rate=1e-3)"
  ganzrl-full: "ganzrl(preprocess=minmax,components=0,hidden=1024,latent=0,epochs=56,max_steps=0,batch=64,rate=1e-4,critic_rate=1e-4,critic_steps=5,decay=0,average=false,margin=[0.3,0.1],beta=0.5)"
  sse-paper: "sse(preprocess=none,attributes=unit,components=0,nonnegative=true,epochs=10,validate_every=1,max_steps=0,rate=1e-2,average=false,gamma=[0.001,0.01,0.1,1,10])"
  ganzrl-paper: "ganzrl(preprocess=minmax,attributes=unit,components=0,hidden=1024,latent=0,epochs=56,validate_every=1,max_steps=0,batch=64,rate=1e-4,critic_rate=1e-4,critic_steps=5,decay=0,average=false,margin=0.1,alpha=0.5,beta=0.5)"
  tfvaegan-paper: "tfvaegan(preprocess=minmax,attributes=unit,components=0,hidden=4096,latent=0,epochs=600,validate_every=10,max_steps=0,batch=64,rate=1e-4,critic_rate=1e-4,critic_steps=5,decay=0,average=false,gamma=10,beta=0.01,delta=1,feedback_slowdown=10,softmax=authors,examples=300,softmax_epochs=25,softmax_batch=300,softmax_rate=1e-3)"
  cegzsl-paper: "cegzsl(preprocess=minmax,attributes=unit,components=0,hidden=4096,latent=0,embedding=2048,comparator=2048,epochs=2000,validate_every=20,max_steps=0,batch=2048,rate=1e-4,critic_rate=1e-4,critic_steps=5,decay=0,average=false,weight=0.001,tau=0.1,softmax=authors,examples=100,softmax_epochs=25,softmax_batch=100,softmax_rate=1e-3)"
  zla-paper: "zla(preprocess=minmax,attributes=unit,components=0,hidden=4096,latent=0,epochs=2000,validate_every=20,max_steps=0,batch=512,rate=1e-4,critic_rate=1e-4,critic_steps=5,decay=0,average=false,ratio=30,tau=0.04,examples=10,prototype_hidden=1024,prototype_epochs=60,prototype_steps=0,prototype_rate=1e-4)"
  icis-paper: "icis(preprocess=none,attributes=unit,components=0,hidden=2048,epochs=1000,max_steps=0,batch=16,rate=1e-5,plateau=0.002,average=false,ridge=[0.01,0.1,1])"

suites:
  default:
    description: What `zslbench compare` runs when you choose no dataset or method.
    runs:
      - datasets: [digits]
        methods: [dap, dap+ias, dap+ias-soft, latem, latem+ias, latem+ias-soft, sae, sae+ias, sae+ias-soft, eszsl, stzsl]
      - {example: true, datasets: [digits], splits: [SS], aux: "attributes:unreliable", methods: [
          latem, latem+ias, latem+random(keep=like(ias)), dap, dap+ias, dap+random(keep=like(ias)),
          sae, sae+ias, sae+random(keep=like(ias))]}
  open:
    description: The two open text datasets. It fetches and embeds them first, which needs the `text` extra.
    fetch_first: true
    runs:
      - {datasets: [clinc150], fetch: clinc150, splits: [published, domains, folds4], methods: &joint [cosine, residual, eszsl, sae, prototype]}
      - {datasets: [banking77], fetch: banking77, splits: [folds4], methods: *joint}
  stzsl-cifar10:
    description: The STZSL paper's 45 pairs of CIFAR-10, from word vectors and from their graph alone, beside two-step methods. Four validation folds.
    folds: 4
    runs:
      - {datasets: [cifar10], splits: [pairs], trials: 4, aux: word_vectors, methods: [stzsl, stzsl-t]}
      - {datasets: [cifar10], splits: [pairs], trials: 4, aux: "similarity:word_vectors", methods: [stzsl, stzsl-t]}
      - {datasets: [cifar10], splits: [pairs], trials: 4, aux: word_vectors, methods: &two-step [eszsl, sae, sync, gfzsl, latem, sje]}
      - {datasets: [cifar10], splits: [pairs], trials: 4, aux: "similarity:word_vectors", methods: &two-step-graph [iap, conse, amp]}
      - {datasets: [cifar10], splits: [pairs], aux: word_vectors, methods: &table-i [
          eszsl-paper, sae-paper, sync-paper, gfzsl-paper, conse-paper, stzsl-paper, stzsl-t-paper, mmzsl-paper, lrl-paper]}
      - {datasets: [cifar10], splits: [pairs], aux: "similarity:word_vectors", methods: &table-ii [
          iap-paper, conse-paper, amp-paper, stzsl-paper, stzsl-t-paper]}
      - {datasets: [cifar10], splits: [pairs], trials: 4, aux: word_vectors, methods: [mmzsl, lrl]}
  stzsl-cub:
    description: The STZSL paper's 4 class folds of CUB, from attributes and from their graph alone, beside two-step methods. Four validation folds.
    folds: 4
    runs:
      - {datasets: [CUB], features: vgg_fc7, splits: [folds4], aux: attributes, methods: [stzsl, stzsl-t]}
      - {datasets: [CUB], features: vgg_fc7, splits: [folds4], aux: "similarity:attributes", methods: [stzsl, stzsl-t]}
      - {datasets: [CUB], features: vgg_fc7, splits: [folds4], aux: attributes, methods: *two-step}
      - {datasets: [CUB], features: vgg_fc7, splits: [folds4], aux: "similarity:attributes", methods: *two-step-graph}
      - {datasets: [CUB], features: vgg_fc7, splits: [folds4], aux: attributes, methods: *table-i}
      - {datasets: [CUB], features: vgg_fc7, splits: [folds4], aux: "similarity:attributes", methods: *table-ii}
      - {datasets: [CUB], features: vgg_fc7, splits: [folds4], aux: attributes, methods: [mmzsl, lrl]}
  stzsl-awa:
    description: The STZSL paper's AwA protocol, with binary attributes on the standard split. Four validation folds.
    folds: 4
    runs:
      - {datasets: [AWA1], splits: [SS], aux: attributes, methods: [
          "stzsl(attributes=binary)", "stzsl-t(attributes=binary)",
          "stzsl-paper(attributes=binary,m_s=500)", "stzsl-t-paper(attributes=binary,m_s=500,m_t=200)"]}
      - {datasets: [AWA1], splits: [SS], aux: "similarity:attributes", methods: [stzsl, stzsl-t, "stzsl-paper(m_s=500)", "stzsl-t-paper(m_s=500,m_t=200)"]}
  stzsl-apy:
    description: The STZSL paper's aPY protocol, from aPascal to aYahoo. Four validation folds.
    folds: 4
    runs:
      - {datasets: [APY], splits: [SS], aux: attributes, methods: &on-apy [stzsl, stzsl-t, "stzsl-paper(m_s=200)", "stzsl-t-paper(m_s=200,m_t=50)"]}
      - {datasets: [APY], splits: [SS], aux: "similarity:attributes", methods: *on-apy}
  ias-table3:
    description: The layout of the IAS paper's Table 3, with our bases and our variant +ias. It needs their res101.mat.
    seeds: 3
    runs:
      - datasets: [AWA1, APY, CUB, SUN]
        methods: [
          dap, dap+zslas, dap+ias, latem, latem+zslas, latem+ias, sae, sae+ias, mfmr, mfmr+ias,
          ganzrl, ganzrl+ias, fvaegan, fvaegan+ias, llae, llae+ias,
        ]
  ias-table3-paper:
    description: The same table on the as-published bases that suit a CPU, with Algorithm 1, our IAS and its soft extension.
    seeds: 3
    runs:
      - datasets: [AWA1, APY, CUB, SUN]
        methods: [
          dap-paper, dap-paper+zslas, dap-paper+ias-paper, dap-paper+ias, dap-paper+ias-soft,
          latem-paper, latem-paper+zslas, latem-paper+ias-paper, latem-paper+ias, latem-paper+ias-soft,
          sae-paper, sae-paper+ias-paper, sae-paper+ias, sae-paper+ias-soft,
          mfmr-paper, mfmr-paper+ias-paper, mfmr-paper+ias, mfmr-paper+ias-soft,
          llae-paper, llae-paper+ias-paper, llae-paper+ias, llae-paper+ias-soft,
        ]
  standard:
    description: Every method on the five standard datasets, with equal help. It needs their res101.mat.
    preprocess: &preprocess [none, center, whiten]
    attributes: &forms [unit, sqrt]
    runs:
      - datasets: [AWA1, AWA2, APY, CUB, SUN]
        methods: [
          dap, iap, conse, amp, eszsl, sae, sync, gfzsl, gfzsl-t, exem, mfmr, mfmr-t, llae, prototype, prototype-t,
          farhadi, yu, hex, jlse, caap, sms, uda, tmv, mmzsl, lrl, prototype+transclip, prototype+zlap,
          stzsl, stzsl-t,
        ]
      - datasets: [AWA1, AWA2, APY, CUB, SUN]
        seeds: 3
        methods: [
          ale, devise, sje, latem, cmt, sse, cnzsl, ganzrl, fclswgan, fvaegan, fvaegan-t, cadavae,
          rforest, tfvaegan, cegzsl, zla, icis,
          dap+ias, latem+ias, sae+ias, mfmr+ias, ganzrl+ias, fvaegan+ias, llae+ias,
          dap+ias-soft, latem+ias-soft, sae+ias-soft, dap+refine, latem+refine, eszsl+refine, prototype+refine,
          dap+zslas, latem+zslas, sae+zslas, prototype+ias, prototype+ias-soft, prototype+zslas,
          dap+random(keep=like(ias)), latem+random(keep=like(ias)), sae+random(keep=like(ias)), prototype+random(keep=like(ias)),
        ]
  as-published:
    description: The -paper entries that suit a CPU, on the five standard datasets. It needs their res101.mat.
    runs:
      - datasets: [AWA1, AWA2, APY, CUB, SUN]
        methods: [
          farhadi-paper, yu-paper, rforest-paper, hex-paper, jlse-paper, sms-paper, uda-paper, tmv-paper,
          dap-paper, iap-paper, conse-paper, amp-paper, eszsl-paper, sae-paper, sae-decoder-paper, llae-paper, ale-paper,
          sje-paper, devise-paper, latem-paper, sync-paper, gfzsl-paper, gfzsl-t-paper, exem-paper, mfmr-paper,
          mfmr-t-paper, stzsl-paper, stzsl-t-paper,
          mmzsl-paper, lrl-paper,
        ]
  imbalance:
    description: The transductive methods and their inductive forms on CUB, with balanced, long-tailed and absent test classes.
    folds: 1
    runs:
      - datasets: [CUB]
        splits: [PS, "PS:tail10", "PS:absent20"]
        methods: [prototype, prototype-t, gfzsl, gfzsl-t, mfmr, mfmr-t, stzsl, stzsl-t, fvaegan, fvaegan-t]
      - datasets: [CUB]
        splits: [PS, "PS:tail10", "PS:absent20"]
        methods: [dap, dap+refine, latem, latem+refine, eszsl, eszsl+refine, "eszsl+refine(prior=uniform)"]
  board:
    description: The published leaderboard; leaderboard/about.md describes its data and what was cut.
    folds: 1
    note: >-
      SS and PS are the standard and proposed splits. prototype, prototype-t, residual, auto, +ias, +ias-soft, +refine and +examples are our own.
      Where it applies, start from the untrained cosine, which gives auto most of its lead.
    featured: [stzsl, stzsl-t]
    control_wrappers: [random, zslas(keep=like(ias))]
    reference: cosine
    datasets:
      CUB: {role: development, modality: images, information: attributes}
      clinc150: {role: development, modality: text, information: names}
      banking77: {role: development, modality: text, information: names}
      cifar100-small: {role: development, modality: images, information: names, overall: false}
      AWA1: {role: development, modality: images, information: attributes, overall: false}
      apascal: {role: development, modality: images, information: attributes, overall: false}
      sun395: {role: confirmation, modality: images, information: attributes}
      cars: &named-images {role: confirmation, modality: images, information: names}
      ucf101: *named-images
      aircraft: *named-images
      dtd: *named-images
      pets: *named-images
      fewrel: {role: confirmation, modality: text, information: descriptions}
      huffpost: &named-texts {role: confirmation, modality: text, information: names}
      stackexchange: *named-texts
      mtop: *named-texts
      grocery: {role: confirmation, modality: images, information: descriptions, overall: false}
      esc50: {role: confirmation, modality: audio, information: names, overall: false}
    questions:
      - {title: "Which method to use?"}
      - {title: "What does IAS gain?", splits: [SS, PS], datasets: [sun395, CUB],
         entries: [dap+ias-paper, latem+ias-paper, sae+ias-paper, dap+ias, latem+ias, sae+ias, dap+ias-soft, latem+ias-soft, sae+ias-soft]}
      - {title: "Does STZSL beat two-step methods?", entries: [stzsl, stzsl-t],
         against: [dap, latem, sae, eszsl, gfzsl, exem, prototype, gfzsl-t, prototype-t]}
      - {title: "What are unlabelled rows worth?", entries: [prototype+refine, prototype+transclip, prototype+zlap]}
      - {title: "What is one example worth?", track: examples, splits: [shots1], entries: [auto+examples, logistic], against: [auto]}
    caveats:
      - No figure was measured on the ResNet-101 features of published tables, so ours compare with each other only.
      - Each column is tuned on one validation fold. Only CUB and sun395 have three seeds.
      - The neural methods run at compact CPU sizes, marked ¶. Their ranks are no verdict on their papers.
      - Our own methods and the whitening were designed on the development sets, partly with their test classes in view.
      - CUB's features are ImageNet logits, and CLIP and SigLIP have probably met the classes of the other image sets.
      - Most methods depart from their papers somewhere, and several are re-derived. Choose an entry to see how.
      - IAS selects attributes for a base method. +ias-paper is its paper's algorithm and +ias our variant, while +ias-soft only weights them.
        "Kept all" means that validation chose to leave the base as it is.
      - STZSL trains classifiers on samples borrowed from seen classes, where a two-step method goes through the class vectors.
      - An answer uses every set on which its entries ran, so it may have more sets than the overall rank.
    runs:
      # The core runs everywhere. Its first half draws no random numbers.
      - {datasets: [sun395], fetch: sun395, splits: [SS, PS], trials: 12, preprocess: *preprocess, attributes: *forms, methods: &core [
          auto, prototype, exem, gfzsl, eszsl, dap, sae, stzsl,
          stzsl-t, prototype-t, gfzsl-t, prototype+refine, prototype+transclip, prototype+zlap]}
      - {datasets: [CUB], features: resnet_fc1000, fetch: cub-resnet, splits: [SS, PS], trials: 12, preprocess: *preprocess, attributes: *forms, methods: *core}
      - {datasets: [cars], fetch: cars, splits: [published], trials: 12, preprocess: *preprocess, attributes: *forms, methods: *core}
      - {datasets: [ucf101], fetch: ucf101, splits: [published], trials: 12, preprocess: *preprocess, attributes: *forms, methods: *core}
      - {datasets: [aircraft], fetch: aircraft, splits: [published], trials: 12, preprocess: *preprocess, attributes: *forms, methods: *core}
      - {datasets: [dtd], fetch: dtd, splits: [published], trials: 12, preprocess: *preprocess, attributes: *forms, methods: *core}
      - {datasets: [pets], fetch: pets, splits: [published], trials: 12, preprocess: *preprocess, attributes: *forms, methods: *core}
      - {datasets: [fewrel], fetch: fewrel, splits: [published], trials: 12, preprocess: *preprocess, attributes: *forms, methods: *core}
      - {datasets: [huffpost], fetch: huffpost, splits: [published], trials: 12, preprocess: *preprocess, attributes: *forms, methods: *core}
      - {datasets: [clinc150], fetch: clinc150, splits: [published], trials: 12, preprocess: *preprocess, attributes: *forms, methods: *core}
      - {datasets: [esc50], fetch: esc50, splits: [published], trials: 12, preprocess: *preprocess, attributes: *forms, methods: *core}
      - {datasets: [stackexchange], fetch: stackexchange, splits: [folds3], trials: 12, preprocess: *preprocess, attributes: *forms, methods: *core}
      - {datasets: [mtop], fetch: mtop, splits: [folds3], trials: 12, preprocess: *preprocess, attributes: *forms, methods: *core}
      - {datasets: [banking77], fetch: banking77, splits: [folds3], trials: 12, preprocess: *preprocess, attributes: *forms, methods: *core}
      - {datasets: [grocery], fetch: grocery, splits: [folds3], trials: 12, preprocess: *preprocess, attributes: *forms, methods: *core}
      - {datasets: [cifar100-small], fetch: cifar100-small, splits: [folds3], trials: 12, preprocess: *preprocess, attributes: *forms, methods: *core}
      - {datasets: [sun395], seeds: 3, splits: [SS, PS], trials: 12, preprocess: *preprocess, attributes: *forms, methods: &core-seeded [
          latem, zla, cnzsl, dap+ias, latem+ias, sae+ias, dap+ias-soft, latem+ias-soft, sae+ias-soft]}
      - {datasets: [CUB], features: resnet_fc1000, splits: [SS, PS], seeds: 3, trials: 12, preprocess: *preprocess, attributes: *forms, methods: *core-seeded}
      - {datasets: [cars, ucf101, aircraft, dtd, pets, fewrel, huffpost, clinc150, esc50], splits: [published], trials: 12, preprocess: *preprocess, attributes: *forms, methods: *core-seeded}
      - {datasets: [stackexchange, mtop, banking77, grocery, cifar100-small], splits: [folds3], trials: 12, preprocess: *preprocess, attributes: *forms, methods: *core-seeded}
      - {datasets: [fewrel, huffpost, clinc150], splits: [published], trials: 12, preprocess: *preprocess, attributes: *forms, methods: &in-one-space [cosine, residual, gda]}
      - {datasets: [stackexchange, mtop, banking77, grocery, cifar100-small], splits: [folds3], trials: 12, preprocess: *preprocess, attributes: *forms, methods: *in-one-space}
      # Every other entry runs on SUN, CUB and CLINC150.
      - {datasets: [sun395], splits: [SS, PS], trials: 12, preprocess: *preprocess, attributes: *forms, methods: &others [
          iap, conse, amp, sync, llae, farhadi, yu, hex, jlse, caap, mfmr, mfmr-t, sms, uda, tmv, mmzsl, lrl,
          dap+refine, latem+refine, sae+refine, auto+refine, dap+transclip, sae+transclip, dap+zlap, sae+zlap, prototype+stata]}
      - {datasets: [CUB], features: resnet_fc1000, splits: [SS, PS], trials: 12, preprocess: *preprocess, attributes: *forms, methods: *others}
      - {datasets: [clinc150], splits: [published], trials: 12, preprocess: *preprocess, attributes: *forms, methods: *others}
      - {datasets: [sun395], splits: [SS, PS], seeds: 3, trials: 12, preprocess: *preprocess, attributes: *forms, methods: &others-seeded [
          ale, devise, sje, rforest, cmt, sse, icis, cadavae, ganzrl, fclswgan, fvaegan, fvaegan-t, tfvaegan, cegzsl,
          prototype+ias, prototype+ias-soft, dap+ias-paper, latem+ias-paper, sae+ias-paper, dap+zslas, latem+zslas, sae+zslas,
          dap+random(keep=like(ias)), latem+random(keep=like(ias)), sae+random(keep=like(ias))]}
      - {datasets: [CUB], features: resnet_fc1000, splits: [SS, PS], seeds: 3, trials: 12, preprocess: *preprocess, attributes: *forms, methods: *others-seeded}
      - {datasets: [clinc150], splits: [published], trials: 12, preprocess: *preprocess, attributes: *forms, methods: *others-seeded}
      - {datasets: [AWA1], features: surf, splits: [SS, PS], trials: 12, preprocess: *preprocess, attributes: *forms, methods: &few [
          auto, eszsl, sae, gfzsl, exem, prototype, prototype-t, latem, dap, stzsl, stzsl-t, dap+ias, latem+ias, sae+ias]}
      - {datasets: [apascal], splits: [PS], trials: 12, preprocess: *preprocess, attributes: *forms, methods: *few}
      # Examples need classes with rows to spare, and base-to-new a joint space.
      - {track: examples, datasets: [ucf101, aircraft, dtd, pets, fewrel, huffpost, clinc150],
         splits: ["published:shots1"], trials: 12, preprocess: *preprocess, attributes: *forms, methods: &one-example [
          auto, auto+examples, prototype, prototype+examples, logistic]}
      - {track: examples, datasets: [CUB], features: resnet_fc1000, splits: ["PS:shots1"], trials: 12, preprocess: *preprocess, attributes: *forms, methods: *one-example}
      - {track: examples, datasets: [fewrel, huffpost, clinc150], splits: ["published:shots1"], trials: 12, preprocess: *preprocess, attributes: *forms, methods: [cosine, tip-adapter]}
      - {track: base-to-new, datasets: [fewrel, huffpost, stackexchange, mtop, grocery, clinc150, banking77, cifar100-small],
         splits: [base-new], trials: 12, preprocess: *preprocess, attributes: *forms, methods: [cosine, gda, residual, auto, prototype, sae, eszsl]}
      - {track: joint-space, datasets: [clinc150], splits: [published, domains, folds4], methods: *joint}
      - {track: joint-space, datasets: [banking77], splits: [folds4], methods: *joint}
      - {track: as-published, datasets: [CUB], features: resnet_fc1000, splits: [PS], methods: &published [
          farhadi-paper, yu-paper, rforest-paper, hex-paper, jlse-paper, sms-paper, uda-paper, tmv-paper,
          dap-paper, iap-paper, conse-paper, amp-paper, eszsl-paper, sae-paper, sae-decoder-paper, llae-paper, ale-paper,
          sje-paper, devise-paper, latem-paper, sync-paper, gfzsl-paper, gfzsl-t-paper, exem-paper, mfmr-paper,
          mfmr-t-paper, stzsl-paper, "stzsl-paper(c=1)", stzsl-t-paper, "stzsl-paper(c=1,decision=paper,preprocess=none)",
          dap-paper+ias, latem-paper+ias, sae-paper+ias,
          dap-paper+ias-paper, latem-paper+ias-paper, sae-paper+ias-paper]}
      - {track: as-published, datasets: [sun395], splits: [PS], methods: *published}
      # The whole tables take hours, and are the suites stzsl-cub and stzsl-cifar10. C and β are what validation mostly chooses.
      - {track: papers, datasets: [CUB], features: vgg_fc7, splits: [folds4], aux: attributes, methods: [
          eszsl-paper, sae-paper, gfzsl-paper, "stzsl-paper(c=10)", "stzsl-t-paper(c=10,beta=0.01)"]}
      - {track: papers, datasets: [cifar10], splits: [pairs], aux: word_vectors, trials: 1, methods: [stzsl, stzsl-t]}
      - {track: papers, datasets: [CUB], features: vgg_fc7, splits: [folds4], aux: attributes, trials: 1, methods: [stzsl, stzsl-t, mmzsl, lrl]}
      - {track: controls, datasets: [CUB], features: resnet_fc1000, splits: [SS, PS], trials: 12, methods: &whitening [
          eszsl(preprocess=none), eszsl(preprocess=whiten), sae(preprocess=none), sae(preprocess=whiten),
          gfzsl(preprocess=none), gfzsl(preprocess=whiten), prototype(preprocess=none), prototype(preprocess=whiten),
          ale(preprocess=none), ale(preprocess=whiten)]}
      - {track: controls, datasets: [clinc150], splits: [published], trials: 12, methods: *whitening}
      - {track: controls, datasets: [CUB], features: resnet_fc1000, splits: ["PS:tail10", "PS:absent20"], trials: 12, preprocess: *preprocess, attributes: *forms, methods: [
          prototype, prototype-t, gfzsl, gfzsl-t, dap, sae, prototype+refine, dap+refine, sae+refine, prototype+transclip, prototype+zlap]}

# What a backbone learnt from, for data whose provenance does not say. docs/fairness.md has the sources.
pretraining:
  - {backbone: "ResNet-101, going by the name and width of res101.mat", pretrained_on: ImageNet-1k, overlap: {
      SS: ImageNet-1k holds some of the test classes,
      PS: the split was made to test on no class of ImageNet-1k,
      others: ImageNet-1k may hold some of the test classes}}
  - {backbone: microsoft/resnet-50, pretrained_on: ImageNet-1k}
  - {backbone: sentence-transformers/all-MiniLM-L6-v2, pretrained_on: "a billion sentence pairs, mostly from Reddit"}
  - {backbone: google/siglip-base-patch16-224, pretrained_on: "WebLI's images and English texts from the web"}
  - {backbone: CLIP-ViT-B32, pretrained_on: "400 million images with their texts from the web", overlap: {
      others: CLIP has probably met the test classes and their names}}
  - {backbone: openai/whisper-tiny, pretrained_on: &speech "speech and its transcripts from the internet"}
  - {backbone: openai/whisper-base, pretrained_on: *speech}
  # The board's copies, which come without provenance: CUB resnet_fc1000 and vgg_fc7, AWA1 surf, cifar10 and apascal.
  - {fingerprint: f06709dd63b02e4c720a, pretrained_on: "ImageNet-1k, whose logits the features are", overlap: &birds {
      SS: "ImageNet-1k holds a test class, indigo bunting",
      PS: the split was made to test on no class of ImageNet-1k,
      others: ImageNet-1k may hold some of the test classes}}
  - {fingerprint: 3955933696a3a7d70ab4, pretrained_on: "presumably ImageNet-1k, as is usual for VGG", overlap: *birds}
  - {fingerprint: eced3a52d484af075297, pretrained_on: "nothing, as SURF descriptors are hand-made"}
  - {fingerprint: 303c91a87034b9704efb, pretrained_on: ImageNet-1k, overlap: {
      others: "ImageNet-1k holds kinds of most classes, such as of dog, cat, frog, ship and truck"}}
  - {fingerprint: a6a5ae7ca2b9486abfd4, pretrained_on: ImageNet-1k, overlap: {
      PS: "ImageNet-1k holds classes close to the test classes, such as ram, ox, bullet train and television",
      others: ImageNet-1k may hold some of the test classes}}

studies:
  preprocessing: {description: "What each preprocessing gives each method, tuned again under it.", sweep: preprocess, retune: true, values: [none, center, whiten], methods: &inductive [
    dap, iap, conse, amp, eszsl, sae, sync, gfzsl, exem, mfmr, llae, prototype, stzsl, ale, devise, sje, latem, cmt, sse, cnzsl, ganzrl, fclswgan, fvaegan, cadavae]}
  class-vectors: {description: "What each form of the class vectors gives each method, tuned again under it.", sweep: attributes, retune: true, values: [unit, sqrt, binary], methods: *inductive}
  shots: {description: "Accuracy against the examples of each class, and how many a description is worth.", run: "zslbench.engine.shots:study", methods: [prototype+examples, logistic]}
  peeking: {description: "What choosing the epoch or the setting on the test rows would add to each entry.", run: "zslbench.engine.peeking:study", methods: [eszsl, gfzsl, ale-paper, sje-paper, cnzsl-paper]}
  stzsl-diversity: {description: "STZSL with and without diversity (Fig. 5, 6).", sweep: beta, values: [0, 1, 3, 6], methods: [stzsl, stzsl-t]}
  stzsl-robustness: {description: "The robust SVM against the plain one (Fig. 7, 8).", sweep: robust, values: [false, true], methods: [stzsl, stzsl-t]}
  stzsl-flips: {description: "Accuracy against δ: the smaller it is, the more the robust SVM doubts its labels.", sweep: delta, values: [1, 2, 5, 10], methods: [stzsl]}
  stzsl-pools: {description: "Selection from source samples and test rows apart, against both at once.", sweep: pools, values: [separate, joint], methods: [stzsl-t]}
  stzsl-source-samples: {description: "Accuracy against m_s, the source samples per class (Fig. 9).", sweep: m_s, values: [10, 25, 50, 100, 200, 400], methods: [stzsl]}
  stzsl-target-samples: {description: "Accuracy against m_t, the test rows per class (Fig. 10).", sweep: m_t, values: [2, 10, 25, 50, 100, 200], methods: [stzsl-t]}
  stzsl-rounds: {description: "Accuracy by round of refinement (Fig. 11).", run: stzsl-rounds, methods: [stzsl-t]}
  stzsl-lenders: {description: "Which seen classes each unseen class borrowed from (Fig. 3).", run: stzsl-lenders, methods: [stzsl]}
  stzsl-map: {description: "A t-SNE view of transferred samples and test rows (Fig. 4).", run: stzsl-map, methods: [stzsl]}
  stzsl-steps: {description: "One-step classifiers against the two-step rule that chose their samples.", run: stzsl-steps, methods: [stzsl]}
  stzsl-rivals: {description: "STZSL against two-step methods, all as published, on one set of features.", run: stzsl-rivals, methods: [eszsl-paper, sae-paper, gfzsl-paper, stzsl-paper]}
  ias-gains: {description: "Each base's gain from selection, weights and offsets, beside the generator's own classifier and a ceiling from real rows.", run: ias-gains, methods: [dap-paper, latem-paper, sae-paper, dap, latem, sae]}
  ias-curve: {description: "Accuracy against the number of attributes, with random orders and the oracle peak (Fig. 6).", run: ias-curve, methods: [dap+ias, latem+ias, sae+ias]}
  ias-confusion: {description: "Confusion matrices for all, kept and dropped attributes (Fig. 7).", run: ias-confusion, methods: ["dap+ias(keep=0.2)"]}
  ias-overlap: {description: "The kept attributes, and their overlap across bases (Fig. 8, Table 5).", run: ias-overlap, methods: &fifth ["dap+ias(keep=0.2)", "latem+ias(keep=0.2)", "sae+ias(keep=0.2)"]}
  ias-bound: {description: "τ, the mean attribute error and Theorem 1's bound, before and after selection.", run: ias-bound, methods: *fifth}
  ias-map: {description: "A t-SNE view of generated rows and test rows (Fig. 4).", run: ias-map, methods: ["dap+ias(keep=1)"]}
  ias-distances: {description: "Four distances between generated, unseen and seen rows (Table 4).", run: ias-distances, methods: ["dap+ias(keep=1)"]}
  ias-attributes: {description: "The attributes predicted for generated rows (Fig. 5).", run: ias-attributes, methods: ["dap+ias(keep=1)"]}

papers:
  - {names: {dap: DAP, iap: IAP}, year: 2009, booktitle: "CVPR",
     author: "Lampert, Christoph H. and Nickisch, Hannes and Harmeling, Stefan",
     title: "Learning to Detect Unseen Object Classes by Between-Class Attribute Transfer"}
  - {names: {farhadi: Farhadi et al.}, year: 2009, booktitle: "CVPR",
     author: "Farhadi, Ali and Endres, Ian and Hoiem, Derek and Forsyth, David",
     title: "Describing Objects by Their Attributes"}
  - {names: {cmt: CMT}, year: 2013, booktitle: "NIPS",
     author: "Socher, Richard and Ganjoo, Milind and Manning, Christopher D. and Ng, Andrew Y.",
     title: "Zero-Shot Learning Through Cross-Modal Transfer"}
  - {names: {devise: DeViSE}, year: 2013, booktitle: "NIPS",
     author: "Frome, Andrea and Corrado, Greg S. and Shlens, Jonathon and Bengio, Samy and Dean, Jeffrey and Ranzato, Marc'Aurelio and Mikolov, Tomas",
     title: "DeViSE: A Deep Visual-Semantic Embedding Model"}
  - {names: {yu: Yu et al.}, year: 2013, booktitle: "CVPR",
     author: "Yu, Felix X. and Cao, Liangliang and Feris, Rogerio S. and Smith, John R. and Chang, Shih-Fu",
     title: "Designing Category-Level Attributes for Discriminative Visual Recognition"}
  - {names: {conse: ConSE}, year: 2014, booktitle: "ICLR",
     author: "Norouzi, Mohammad and Mikolov, Tomas and Bengio, Samy and Singer, Yoram and Shlens, Jonathon and Frome, Andrea and Corrado, Greg S. and Dean, Jeffrey",
     title: "Zero-Shot Learning by Convex Combination of Semantic Embeddings"}
  - {names: {rforest: Random forest}, year: 2014, booktitle: "NIPS",
     author: "Jayaraman, Dinesh and Grauman, Kristen",
     title: "Zero-Shot Recognition with Unreliable Attributes"}
  - {names: {hex: HEX}, year: 2014, booktitle: "ECCV",
     author: "Deng, Jia and Ding, Nan and Jia, Yangqing and Frome, Andrea and Murphy, Kevin and Bengio, Samy and Li, Yuan and Neven, Hartmut and Adam, Hartwig",
     title: "Large-Scale Object Classification Using Label Relation Graphs"}
  - {names: {tmv: TMV}, year: 2014, booktitle: "ECCV",
     author: "Fu, Yanwei and Hospedales, Timothy M. and Xiang, Tao and Fu, Zhenyong and Gong, Shaogang",
     title: "Transductive Multi-view Embedding for Zero-Shot Recognition and Annotation"}
  - {names: {amp: AMP}, year: 2015, booktitle: "CVPR",
     author: "Fu, Zhenyong and Xiang, Tao and Kodirov, Elyor and Gong, Shaogang",
     title: "Zero-Shot Object Recognition by Semantic Manifold Distance"}
  - {names: {sje: SJE}, year: 2015, booktitle: "CVPR",
     author: "Akata, Zeynep and Reed, Scott and Walter, Daniel and Lee, Honglak and Schiele, Bernt",
     title: "Evaluation of Output Embeddings for Fine-Grained Image Classification"}
  - {names: {eszsl: ESZSL}, year: 2015, booktitle: "ICML",
     author: "Romera-Paredes, Bernardino and Torr, Philip H. S.",
     title: "An Embarrassingly Simple Approach to Zero-Shot Learning"}
  - {names: {sse: SSE}, year: 2015, booktitle: "ICCV",
     author: "Zhang, Ziming and Saligrama, Venkatesh",
     title: "Zero-Shot Learning via Semantic Similarity Embedding"}
  - {names: {uda: UDA}, year: 2015, booktitle: "ICCV",
     author: "Kodirov, Elyor and Xiang, Tao and Fu, Zhenyong and Gong, Shaogang",
     title: "Unsupervised Domain Adaptation for Zero-Shot Learning"}
  - {names: {mmzsl: MMZSL}, year: 2015, booktitle: "AISTATS",
     author: "Li, Xin and Guo, Yuhong",
     title: "Max-Margin Zero-Shot Learning for Multi-class Classification"}
  - {names: {lrl: LRL}, year: 2015, booktitle: "ICCV",
     author: "Li, Xin and Guo, Yuhong and Schuurmans, Dale",
     title: "Semi-Supervised Zero-Shot Classification with Label Representation Learning"}
  - {names: {ale: ALE}, year: 2016, journal: "IEEE Transactions on Pattern Analysis and Machine Intelligence",
     author: "Akata, Zeynep and Perronnin, Florent and Harchaoui, Zaid and Schmid, Cordelia",
     title: "Label-Embedding for Image Classification"}
  - {names: {latem: LatEm}, year: 2016, booktitle: "CVPR",
     author: "Xian, Yongqin and Akata, Zeynep and Sharma, Gaurav and Nguyen, Quynh and Hein, Matthias and Schiele, Bernt",
     title: "Latent Embeddings for Zero-Shot Classification"}
  - {names: {sync: SynC}, year: 2016, booktitle: "CVPR",
     author: "Changpinyo, Soravit and Chao, Wei-Lun and Gong, Boqing and Sha, Fei",
     title: "Synthesized Classifiers for Zero-Shot Learning"}
  - {names: {jlse: JLSE}, year: 2016, booktitle: "CVPR",
     author: "Zhang, Ziming and Saligrama, Venkatesh",
     title: "Zero-Shot Learning via Joint Latent Similarity Embedding"}
  - {names: {caap: CAAP}, year: 2016, booktitle: "CVPR",
     author: "Al-Halah, Ziad and Tapaswi, Makarand and Stiefelhagen, Rainer",
     title: "Recovering the Missing Link: Predicting Class-Attribute Associations for Unsupervised Zero-Shot Learning"}
  - {names: {sms: SMS}, year: 2016, booktitle: "AAAI",
     author: "Guo, Yuchen and Ding, Guiguang and Jin, Xiaoming and Wang, Jianmin",
     title: "Transductive Zero-Shot Recognition via Shared Model Space Learning"}
  - {names: {sae: SAE, sae-decoder-paper: "SAE decoder, as published"}, year: 2017, booktitle: "CVPR",
     author: "Kodirov, Elyor and Xiang, Tao and Gong, Shaogang",
     title: "Semantic Autoencoder for Zero-Shot Learning"}
  - {names: {mfmr: MFMR, mfmr-t: MFMR-joint}, year: 2017, booktitle: "CVPR",
     author: "Xu, Xing and Shen, Fumin and Yang, Yang and Zhang, Dongxiang and Shen, Heng Tao and Song, Jingkuan",
     title: "Matrix Tri-Factorization with Manifold Regularizations for Zero-Shot Learning"}
  - {names: {gfzsl: GFZSL, gfzsl-t: GFZSL-T}, year: 2017, booktitle: "ECML PKDD",
     author: "Verma, Vinay Kumar and Rai, Piyush",
     title: "A Simple Exponential Family Framework for Zero-Shot Learning"}
  - {names: {exem: EXEM}, year: 2017, booktitle: "ICCV",
     author: "Changpinyo, Soravit and Chao, Wei-Lun and Sha, Fei",
     title: "Predicting Visual Exemplars of Unseen Classes for Zero-Shot Learning"}
  - {names: {stzsl: STZSL-I, stzsl-t: STZSL-T}, year: 2017, journal: "IEEE Transactions on Image Processing",
     author: "Guo, Yuchen and Ding, Guiguang and Han, Jungong and Gao, Yue",
     title: "Zero-Shot Learning with Transferred Samples"}
  - {names: {ganzrl: GANZrl}, year: 2018, booktitle: "AAAI",
     author: "Tong, Bin and Klinkigt, Martin and Chen, Junwen and Cui, Xiankun and Kong, Quan and Murakami, Tomokazu and Kobayashi, Yoshiyuki",
     title: "Adversarial Zero-Shot Learning with Semantic Augmentation"}
  - {names: {zslas: ZSLAS}, year: 2018, booktitle: "AAAI",
     author: "Guo, Yuchen and Ding, Guiguang and Han, Jungong and Tang, Sheng",
     title: "Zero-Shot Learning with Attribute Selection"}
  - {names: {fclswgan: f-CLSWGAN}, year: 2018, booktitle: "CVPR",
     author: "Xian, Yongqin and Lorenz, Tobias and Schiele, Bernt and Akata, Zeynep",
     title: "Feature Generating Networks for Zero-Shot Learning"}
  - {names: {llae: LLAE}, year: 2019, booktitle: "AAAI",
     author: "Li, Jingjing and Jing, Mengmeng and Lu, Ke and Zhu, Lei and Yang, Yang and Huang, Zi",
     title: "From Zero-Shot Learning to Cold-Start Recommendation"}
  - {names: {cadavae: CADA-VAE}, year: 2019, booktitle: "CVPR",
     author: "Schönfeld, Edgar and Ebrahimi, Sayna and Sinha, Samarth and Darrell, Trevor and Akata, Zeynep",
     title: "Generalized Zero- and Few-Shot Learning via Aligned Variational Autoencoders"}
  - {names: {fvaegan: f-VAEGAN, fvaegan-t: f-VAEGAN-D2}, year: 2019, booktitle: "CVPR",
     author: "Xian, Yongqin and Sharma, Saurabh and Schiele, Bernt and Akata, Zeynep",
     title: "f-VAEGAN-D2: A Feature Generating Framework for Any-Shot Learning"}
  - {names: {ias: IAS (zslbench variant), ias-paper: "IAS, as published"}, year: 2020, journal: "Neural Computation",
     author: "Xu, Xiaofeng and Tsang, Ivor W. and Liu, Chuancai",
     title: "Improving Generalization via Attribute Selection on Out-of-the-Box Data"}
  - {names: {tfvaegan: TF-VAEGAN}, year: 2020, booktitle: "ECCV",
     author: "Narayan, Sanath and Gupta, Akshita and Khan, Fahad Shahbaz and Snoek, Cees G. M. and Shao, Ling",
     title: "Latent Embedding Feedback and Discriminative Features for Zero-Shot Classification"}
  - {names: {cnzsl: CN-ZSL}, year: 2021, booktitle: "ICLR",
     author: "Skorokhodov, Ivan and Elhoseiny, Mohamed",
     title: "Class Normalization for (Continual)? Generalized Zero-Shot Learning"}
  - {names: {cosine: Cosine}, year: 2021, booktitle: "ICML",
     author: "Radford, Alec and Kim, Jong Wook and Hallacy, Chris and Ramesh, Aditya and Goh, Gabriel and Agarwal, Sandhini and Sastry, Girish and Askell, Amanda and Mishkin, Pamela and Clark, Jack and Krueger, Gretchen and Sutskever, Ilya",
     title: "Learning Transferable Visual Models From Natural Language Supervision"}
  - {names: {cegzsl: CE-GZSL}, year: 2021, booktitle: "CVPR",
     author: "Han, Zongyan and Fu, Zhenyong and Chen, Shuo and Yang, Jian",
     title: "Contrastive Embedding for Generalized Zero-Shot Learning"}
  - {names: {zla: ZLA}, year: 2022, booktitle: "IJCAI",
     author: "Chen, Dubing and Shen, Yuming and Zhang, Haofeng and Torr, Philip H. S.",
     title: "Zero-Shot Logit Adjustment"}
  - {names: {icis: ICIS}, year: 2023, booktitle: "ICCV",
     author: "Christensen, Anders and Mancini, Massimiliano and Koepke, A. Sophia and Winther, Ole and Akata, Zeynep",
     title: "Image-Free Classifier Injection for Zero-Shot Classification"}
  - {names: {zlap: ZLaP}, year: 2024, booktitle: "CVPR",
     author: "Stojnić, Vladan and Kalantidis, Yannis and Tolias, Giorgos",
     title: "Label Propagation for Zero-Shot Classification with Vision-Language Models"}
  - {names: {transclip: TransCLIP}, year: 2024, booktitle: "NeurIPS",
     author: "Zanella, Maxime and Gérin, Benoît and Ben Ayed, Ismail",
     title: "Boosting Vision-Language Models with Transduction"}
  - {names: {stata: StatA}, year: 2025, booktitle: "CVPR",
     author: "Zanella, Maxime and Fuchs, Clément and De Vleeschouwer, Christophe and Ben Ayed, Ismail",
     title: "Realistic Test-Time Adaptation of Vision-Language Models"}
  - {names: {gda: GDA}, year: 2024, booktitle: "ICLR",
     author: "Wang, Zhengbo and Liang, Jian and Sheng, Lijun and He, Ran and Wang, Zilei and Tan, Tieniu",
     title: "A Hard-to-Beat Baseline for Training-Free CLIP-Based Adaptation"}
  - {names: {tip-adapter: Tip-Adapter}, year: 2022, booktitle: "ECCV",
     author: "Zhang, Renrui and Zhang, Wei and Fang, Rongyao and Gao, Peng and Li, Kunchang and Dai, Jifeng and Qiao, Yu and Li, Hongsheng",
     title: "Tip-Adapter: Training-Free Adaption of CLIP for Few-Shot Classification"}
  - names: {prototype: Prototype (zslbench), prototype-t: Prototype-T (zslbench), residual: Residual (zslbench), auto: Auto (zslbench),
      ias-soft: Soft IAS (zslbench), refine: Refinement (zslbench), random: Random subset,
      examples: Examples (zslbench), template: Tuned template, logistic: Linear probe}

quoted:
  - title: "The IAS paper, Table 3"
    source: Xu, Tsang and Liu, Improving Generalization via Attribute Selection on Out-of-the-box Data.
    features: ResNet-101, 2,048 dimensions.
    matches: res101
    data:  # holds for every table that matches res101
      backbone: ResNet-101
      width: 2048
      attributes: {AWA1: 85, AWA2: 85, APY: 64, CUB: 312, SUN: 102}
      rows:  # training, seen test and unseen test
        AWA1: {SS: [24295, 0, 6180], PS: [19832, 4958, 5685]}
        AWA2: {SS: [30337, 0, 6985], PS: [23527, 5882, 7913]}
        APY: {SS: [12695, 0, 2644], PS: [5932, 1483, 7924]}
        CUB: {SS: [8855, 0, 2933], PS: [7057, 1764, 2967]}
        SUN: {SS: [12900, 0, 1440], PS: [10320, 2580, 1440]}
    note: >-
      Per-class accuracy. Its authors reran LatEm, SAE and MFMR; they took the other bases, and the +AS rows
      (ZSLAS), from earlier papers. Its IAS is zslbench's +ias-paper, of which +ias is a variant.
    columns: [
      {dataset: AWA1, split: SS}, {dataset: AWA1, split: PS}, {dataset: APY, split: SS}, {dataset: APY, split: PS},
      {dataset: CUB, split: SS}, {dataset: CUB, split: PS}, {dataset: SUN, split: SS}, {dataset: SUN, split: PS},
    ]
    rows:
      DAP: [64.44, 46.22, 35.73, 39.67, 43.47, 40.23, 41.25, 45.83]
      DAP+AS: [null, 48.29, null, 34.87, null, 41.55, null, 42.27]
      DAP+IAS: [86.65, 71.88, 57.12, 43.06, 55.35, 54.22, 47.85, 50.56]
      LatEm: [71.51, 48.33, 24.43, 34.66, 50.38, 48.57, 58.75, 55.13]
      LatEm+AS: [null, 59.07, null, 38.82, null, 52.82, null, 58.09]
      LatEm+IAS: [81.83, 67.13, 47.22, 48.36, 56.05, 52.14, 59.03, 56.18]
      SAE: [79.19, 48.48, 8.33, 8.33, 26.41, 24.65, 36.94, 32.78]
      SAE+IAS: [87.95, 70.36, 45.90, 38.53, 48.21, 42.85, 45.14, 42.22]
      MFMR: [86.06, 68.04, 52.16, 34.09, 43.09, 39.55, 50.49, 53.33]
      MFMR+IAS: [87.10, 71.37, 58.51, 37.67, 51.40, 47.89, 58.47, 58.26]
      GANZrl: [86.23, null, null, null, 62.56, null, null, null]
      GANZrl+IAS: [88.51, null, null, null, 66.76, null, null, null]
      fVG: [null, 70.30, null, null, null, 72.90, null, 65.60]
      fVG+IAS: [null, 74.28, null, null, null, 74.53, null, 68.39]
      LLAE: [85.24, null, 56.16, null, 61.93, null, null, null]
      LLAE+IAS: [88.95, null, 60.88, null, 64.42, null, null, null]
    entries: {DAP+AS: dap+zslas, LatEm+AS: latem+zslas, fVG: fvaegan, fVG+IAS: fvaegan+ias}
  - title: "The STZSL paper, Table I: class vectors"
    source: Guo, Ding, Han and Gao, Zero-shot Learning with Transferred Samples.
    features: VGG-19, 4,096 dimensions, for the authors' own runs.
    note: >-
      Multi-way accuracy, not said to be averaged per class. The paper does not say what its ± measures. Its
      four CUB folds are its own random ones.
    columns: [
      {dataset: cifar10, split: pairs}, {dataset: AWA1, split: SS}, {dataset: APY, split: SS},
      {dataset: CUB, split: folds4},
    ]
    rows:
      Farhadi et al. 2009: [null, null, 32.5, null]
      Socher et al. 2013: [72.8, null, null, null]
      "Fu et al. 2014 (transductive)": [null, 77.8, null, 45.2]
      Jayaraman et al. 2014: [null, 43.01 ± 0.07, 26.02 ± 0.05, null]
      Akata et al. 2015: [null, 66.7, null, 50.1]
      "Kodirov et al. 2015 (transductive)": [null, 75.6, 26.5, 40.6]
      "Li et al. 2015 [43] (transductive)": [null, 56.88 ± 1.74, 27.02 ± 1.25, null]
      "Li et al. 2015 [44] (transductive)": [null, 52.06 ± 1.52, 25.98 ± 1.19, null]
      Romera-Paredes et al. 2015: [81.22 ± 1.04, 75.32 ± 2.28, 24.22 ± 2.89, 39.04 ± 0.57]
      Zhang et al. 2015: [88.30, 76.33 ± 0.83, 46.23 ± 0.53, 30.41 ± 0.20]
      Al-Halah et al. 2016: [null, 67.5, 37.0, null]
      Changpinyo et al. 2016: [null, 72.9, null, 54.5]
      "Guo et al. 2016 (transductive)": [86.30 ± 0.77, 78.47 ± 1.06, 39.03 ± 0.77, 43.10 ± 0.32]
      Xian et al. 2016: [null, 76.1, null, 47.4]
      Zhang et al. 2016: [null, 79.12 ± 0.53, 50.23 ± 2.97, 42.11 ± 0.55]
      STZSL-I: [89.72 ± 0.56, 79.73 ± 0.68, 51.67 ± 0.32, 55.36 ± 0.30]
      "STZSL-T (transductive)": [90.99 ± 0.27, 83.71 ± 0.82, 54.37 ± 0.44, 58.70 ± 0.29]
    entries:
      Farhadi et al. 2009: farhadi
      "Fu et al. 2014 (transductive)": tmv
      Jayaraman et al. 2014: rforest
      "Kodirov et al. 2015 (transductive)": uda
      "Li et al. 2015 [43] (transductive)": lrl
      "Li et al. 2015 [44] (transductive)": mmzsl
      Al-Halah et al. 2016: caap
      "Guo et al. 2016 (transductive)": sms
      Zhang et al. 2016: jlse
  - title: "The STZSL paper, Table II: class similarity alone"
    source: Guo, Ding, Han and Gao, Zero-shot Learning with Transferred Samples.
    features: VGG-19, 4,096 dimensions, for the authors' own runs.
    note: >-
      Multi-way accuracy, not said to be averaged per class. The paper does not say what its ± measures. Its
      four CUB folds are its own random ones.
    columns: [
      {dataset: cifar10, split: pairs}, {dataset: AWA1, split: SS}, {dataset: APY, split: SS},
      {dataset: CUB, split: folds4},
    ]
    rows:
      Fu et al. 2013: [null, 55.3 ± 0.41, null, null]
      Norouzi et al. 2013: [null, 45.2 ± 0.73, null, null]
      Deng et al. 2014: [null, 44.2, null, null]
      Lampert et al. 2014: [70.08 ± 1.02, 53.2, 22.10 ± 0.64, 32.50 ± 0.87]
      Fu et al. 2015: [73.89 ± 1.42, 56.0, 23.02 ± 0.42, 34.87 ± 0.44]
      STZSL-I: [80.07 ± 1.09, 62.21 ± 0.72, 31.02 ± 0.41, 38.78 ± 0.10]
      "STZSL-T (transductive)": [84.39 ± 0.51, 67.10 ± 0.31, 35.57 ± 0.45, 41.19 ± 0.29]
    entries:
      Fu et al. 2013: yu  # its reference is Yu et al.
      Deng et al. 2014: hex
  - title: "The standard evaluation: zero-shot"
    source: >-
      Xian, Lampert, Schiele and Akata, Zero-Shot Learning: A Comprehensive Evaluation of the Good, the Bad
      and the Ugly. Second-hand: read in the GitHub repositories lzrobots/DeepEmbeddingModel_ZSL,
      vkverma01/Zero-Shot-Learning and mvp18/Popular-ZSL-Algorithms.
    features: ResNet-101, 2,048 dimensions (res101.mat).
    matches: res101
    note: >-
      Per-class accuracy. PS appears to be the first release of the split; figures on the 2020 release may
      differ.
    columns: [
      {dataset: AWA1, split: SS}, {dataset: AWA1, split: PS}, {dataset: AWA2, split: SS}, {dataset: AWA2, split: PS},
      {dataset: APY, split: PS}, {dataset: CUB, split: SS}, {dataset: CUB, split: PS}, {dataset: SUN, split: SS},
      {dataset: SUN, split: PS},
    ]
    rows:
      DAP: [null, 44.1, null, 46.1, 33.8, null, 40.0, null, 39.9]
      ConSE: [63.6, 45.6, 67.9, 44.5, 26.9, 36.7, 34.3, 44.2, 38.8]
      SSE: [68.8, 60.1, 67.5, 61.0, 34.0, 43.7, 43.9, 54.5, 51.5]
      LatEm: [74.8, 55.1, 68.7, 55.8, 35.2, 49.4, 49.3, 56.9, 55.3]
      ALE: [78.6, 59.9, 80.3, 62.5, 39.7, 53.2, 54.9, 59.1, 58.1]
      DeViSE: [72.9, 54.2, 68.6, 59.7, 39.8, 53.2, 52.0, 57.5, 56.5]
      SJE: [76.7, 65.6, 69.5, 61.9, 32.9, 55.3, 53.9, 57.1, 53.7]
      ESZSL: [74.7, 58.2, 75.6, 58.6, 38.3, 55.1, 53.9, 57.3, 54.5]
      SynC: [72.2, 54.0, 71.2, 46.6, 23.9, 54.1, 55.6, 59.1, 56.3]
      SAE: [80.6, 53.0, 80.2, 54.1, 8.3, 33.4, 33.3, 42.4, 40.3]
  - title: "The standard evaluation: generalised zero-shot"
    source: >-
      Xian, Lampert, Schiele and Akata, Zero-Shot Learning: A Comprehensive Evaluation of the Good, the Bad
      and the Ugly. Second-hand: read in the GitHub repositories lzrobots/DeepEmbeddingModel_ZSL and
      mvp18/Popular-ZSL-Algorithms.
    features: ResNet-101, 2,048 dimensions (res101.mat).
    matches: res101
    note: PS appears to be the first release of the split; figures on the 2020 release may differ.
    columns: [
      {dataset: AWA1, split: PS, metric: U}, {dataset: AWA1, split: PS, metric: S},
      {dataset: AWA1, split: PS, metric: H},
      {dataset: AWA2, split: PS, metric: U}, {dataset: AWA2, split: PS, metric: S},
      {dataset: AWA2, split: PS, metric: H},
      {dataset: APY, split: PS, metric: U}, {dataset: APY, split: PS, metric: S}, {dataset: APY, split: PS, metric: H},
      {dataset: CUB, split: PS, metric: U}, {dataset: CUB, split: PS, metric: S}, {dataset: CUB, split: PS, metric: H},
      {dataset: SUN, split: PS, metric: U}, {dataset: SUN, split: PS, metric: S}, {dataset: SUN, split: PS, metric: H},
    ]
    rows:
      DAP: [0.0, 88.7, 0.0, 0.0, 84.7, 0.0, 4.8, 78.3, 9.0, 1.7, 67.9, 3.3, 4.2, 25.1, 7.2]
      ConSE: [0.4, 88.6, 0.8, 0.5, 90.6, 1.0, 0.0, 91.2, 0.0, 1.6, 72.2, 3.1, 6.8, 39.9, 11.6]
      SSE: [7.0, 80.5, 12.9, 8.1, 82.5, 14.8, 0.2, 78.9, 0.4, 8.5, 46.9, 14.4, 2.1, 36.4, 4.0]
      LatEm: [7.3, 71.7, 13.3, 11.5, 77.3, 20.0, 0.1, 73.0, 0.2, 15.2, 57.3, 24.0, 14.7, 28.8, 19.5]
      ALE: [16.8, 76.1, 27.5, 14.0, 81.8, 23.9, 4.6, 73.7, 8.7, 23.7, 62.8, 34.4, 21.8, 33.1, 26.3]
      DeViSE: [13.4, 68.7, 22.4, 17.1, 74.7, 27.8, 4.9, 76.9, 9.2, 23.8, 53.0, 32.8, 16.9, 27.4, 20.9]
      SJE: [11.3, 74.6, 19.6, 8.0, 73.9, 14.4, 3.7, 55.7, 6.9, 23.5, 59.2, 33.6, 14.7, 30.5, 19.8]
      ESZSL: [6.6, 75.6, 12.1, 5.9, 77.8, 11.0, 2.4, 70.1, 4.6, 12.6, 63.8, 21.0, 11.0, 27.9, 15.8]
      SynC: [8.9, 87.3, 16.2, 10.0, 90.5, 18.0, 7.4, 66.3, 13.3, 11.5, 70.9, 19.8, 7.9, 43.3, 13.4]
      SAE: [1.8, 77.1, 3.5, 1.1, 82.2, 2.2, 0.4, 80.9, 0.9, 7.8, 54.0, 13.6, 8.8, 18.0, 11.8]
  - title: "GFZSL, by its authors"
    source: The GitHub repository vkverma01/Zero-Shot-Learning.
    features: ResNet-101, 2,048 dimensions (res101.mat).
    matches: res101
    note: >-
      Their code averages per image, not per class. PS appears to be the first release of the split; figures
      on the 2020 release may differ.
    columns: [
      {dataset: AWA1, split: SS}, {dataset: AWA1, split: PS}, {dataset: AWA2, split: SS}, {dataset: AWA2, split: PS},
      {dataset: CUB, split: SS}, {dataset: CUB, split: PS}, {dataset: SUN, split: SS}, {dataset: SUN, split: PS},
    ]
    rows:
      GFZSL: [80.5, 69.4, 79.3, 67.0, 53.0, 49.2, 62.9, 62.6]
      "GFZSL (transductive)": [94.3, 84.9, null, 81.0, 63.7, 51.2, 65.9, 63.9]
    entries: {"GFZSL (transductive)": gfzsl-t}
  - title: "Feature generators: zero-shot"
    source: >-
      Second-hand: read in the GitHub repositories akshitac8/tfvaegan and, for the transductive row,
      Zhicaiwww/Bi-VAEGAN.
    features: ResNet-101, 2,048 dimensions (res101.mat).
    matches: res101
    note: >-
      The release of PS is not stated. The first source has one AWA column; which AWA each of its figures
      belongs to is inferred from the H values that it prints.
    columns: [
      {dataset: AWA1, split: PS}, {dataset: AWA2, split: PS}, {dataset: CUB, split: PS}, {dataset: SUN, split: PS},
    ]
    rows:
      f-CLSWGAN: [68.2, null, 57.3, 60.8]
      f-VAEGAN: [null, 71.1, 61.0, 64.7]
      "f-VAEGAN (transductive)": [null, 89.8, 71.1, 70.1]
    entries: {"f-VAEGAN (transductive)": fvaegan-t}
  - title: "Neural methods: generalised zero-shot"
    source: >-
      The GitHub repository universome/class-norm, by the authors of CN-ZSL; the other rows are second-hand.
    features: ResNet-101, 2,048 dimensions (res101.mat).
    matches: res101
    note: >-
      The release of PS is not stated. U and S of f-CLSWGAN on CUB are as printed, and may be swapped.
    columns: [
      {dataset: AWA1, split: PS, metric: U}, {dataset: AWA1, split: PS, metric: S},
      {dataset: AWA1, split: PS, metric: H},
      {dataset: AWA2, split: PS, metric: U}, {dataset: AWA2, split: PS, metric: S},
      {dataset: AWA2, split: PS, metric: H},
      {dataset: CUB, split: PS, metric: U}, {dataset: CUB, split: PS, metric: S}, {dataset: CUB, split: PS, metric: H},
      {dataset: SUN, split: PS, metric: U}, {dataset: SUN, split: PS, metric: S}, {dataset: SUN, split: PS, metric: H},
    ]
    rows:
      f-CLSWGAN: [57.9, 61.4, 59.6, null, null, null, 57.7, 43.7, 49.7, 42.6, 36.6, 39.4]
      f-VAEGAN: [null, null, null, 57.6, 70.6, 63.5, 48.4, 60.1, 53.6, 45.1, 38.0, 41.3]
      CN-ZSL: [63.1, 73.4, 67.8, 60.2, 77.1, 67.6, 49.9, 50.7, 50.3, 44.7, 41.6, 43.1]
