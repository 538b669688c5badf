plugins:
  - zslbench_plugins.datasets.*
  - zslbench_plugins.auxiliaries.*
  - zslbench_plugins.methods.*
  - zslbench_plugins.postprocessors.*

suites:
  default:
    description: What `zslbench compare` runs when you choose no dataset or method.
    runs:
      - datasets: [digits]
        methods: [dap, dap+ias, latem, latem+ias, sae, sae+ias, eszsl, stzsl]
