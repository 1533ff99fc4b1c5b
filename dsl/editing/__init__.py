"""Help with writing grammars: the formatter and the language server."""
