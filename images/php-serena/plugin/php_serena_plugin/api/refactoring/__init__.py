"""Who uses a symbol, and the plans that rename or delete it.

`php` and `javascript` each give the `Findings` for a symbol. `conventions` and `mentions` add what no language server
reads. `renames` and `operations` turn the whole into an edit and a reply, and `decisions` handles what is uncertain.
"""
