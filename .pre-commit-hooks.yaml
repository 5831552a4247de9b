- id: precast
  name: precast
  description: Fails if an environment would not render. It needs no AWS access.
  language: golang
  entry: precast render --all --preview
  # A kustomization may read a file of any name, and a commit may only delete one.
  always_run: true
  pass_filenames: false
