# The same as named-plugin/, for the argo-cd Helm chart. Pass it after plugin-values.yaml.
configs:
  cmp:
    plugins:
      precast:
        discover: null
        generate:
          command: [precast, render, --require-settings, .]
