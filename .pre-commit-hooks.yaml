- id: interlock
  name: interlock
  description: Tries every schedule of each protocol that the commit changes.
  language: python
  # With -P, no module comes from the user's repository.
  entry: python -P -m interlock.cli.hook
  files: (^|/)(ir\.json|Protocol\.(tla|cfg))$
  # Earlier attempts are broken for good, and `interlock check` skips them too.
  exclude: (^|/)history/attempt_\d+/
  # One process gets all the files, so a workspace is checked once.
  require_serial: true
