"""Who uses a symbol, and the plans that rename or delete it.

`php` and `javascript` each give the `Findings` for a symbol. `leftovers` adds the templates and configuration that no
language server reads, and `operations` turns the whole into an edit and a reply.
"""
