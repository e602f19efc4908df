"""The `siipipe` command."""
