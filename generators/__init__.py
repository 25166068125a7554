"""The built-in asset kinds: `[[name]]` in assets.toml loads the module or package `name`."""
