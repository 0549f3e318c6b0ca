description: One PHP project, offline, in a sandbox
single_project: true
prompt: |
  You work on one project, in a container with no network. Paths are relative to the project's root.
  Prefer the symbol operations to reading whole files.

  A PHP symbol's body includes its docblock and attributes. `replace_symbol_body` keeps the old docblock or
  attributes when your text brings none; remove them with `replace_content`.
  Searches skip ignored files. Declarations in `vendor/` can be reached with `find_declaration`, or by their path.

  Symfony calls controllers, listeners, Twig extensions and Stimulus actions by convention, so they have no references.
  In the REPL, `s.symfony.usages(symbol, path)` finds those uses too, `s.symfony.check()` lists the links that an edit
  broke, and `s.info("symfony")` shows how to follow a route, a service id or a template name.

  A cell that fails keeps the edits that it made before the error. It is never run again for you.
  Each reply names the files that changed. After a rename or a delete it also lists where the old name remains: read those.
  Run the project's tests after a refactoring.
  Variables last as long as this server.
