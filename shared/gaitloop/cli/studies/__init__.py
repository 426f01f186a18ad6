"""The subcommands of `gaitloop study`, laid out like `commands`."""
