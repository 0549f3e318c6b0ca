description: One PHP project, offline, in a sandbox
single_project: true
prompt: |
  You work on one project, in a container with no network. Paths are relative to the project's root.
  Prefer the symbol operations to reading whole files.

  A symbol's declaration includes its docblock and attributes. `replace_symbol_body` keeps the old ones when your text
  brings none; remove them with `replace_content`.
  Searches skip ignored files. Declarations in `vendor/` can be reached with `find_declaration`, or by their path.

  Symfony calls controllers, listeners, Twig extensions and Stimulus actions by convention, so they have no references.
  In the REPL, `s.symfony.usages(symbol, path)` finds those uses too, `s.symfony.check()` lists the links that an edit
  broke, and `s.info("symfony")` shows how to follow a route, a service id or a template name.

  Each editing call happens whole or not at all, and `undo` takes it back. What your own code or a subprocess writes
  has neither promise. `rename_symbol` and `safe_delete_symbol` take `preview=True`.
  A rename's reply opens with the places that may use the symbol and were not changed. Read each, pass the true ones to
  `rename_uncertain`, and then run the project's tests.

  A cell that fails keeps the edits that it finished, unless they were inside `with s.edit.transaction():`. It is never
  run again for you. Each reply names the files that changed. Variables last as long as this server.
