- id: apiverify
  name: apiverify
  description: Find names, arguments and packages that are not in the project's library versions.
  entry: apiverify check --force-exclude
  language: python
  # TOML and plain text, so that a commit that only adds a requirement is checked too.
  types_or: [python, jupyter, markdown, toml, plain-text]
  # One process starts once, shares one network budget and tells each notice once.
  require_serial: true
  # Otherwise "no environment found" would be hidden behind "Passed".
  verbose: true

- id: apiverify-guard
  name: apiverify guard
  description: Block a commit that truncates or replaces code by accident.
  entry: apiverify guard
  language: python
  types: [python]
  # Code that moved is no loss, so the guard reads the whole staged change itself.
  pass_filenames: false
  stages: [pre-commit, manual]
  verbose: true
