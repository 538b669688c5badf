"""Every built-in plugin. They use the same hooks as anyone's, and import only `zslbench.api`."""
