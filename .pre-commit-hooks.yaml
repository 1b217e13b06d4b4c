- id: pinlore
  name: Pinlore rules
  description: Stop a commit that breaks a blocking rule in .pinlore/.
  entry: pinlore check --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
