plugins:
  - zslbench_plugins.datasets.*
  - zslbench_plugins.auxiliaries.*
  - zslbench_plugins.methods.*
  - zslbench_plugins.postprocessors.*
