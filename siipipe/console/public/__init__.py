"""The addresses that other people's programs read. `serve --public` has these and no others."""
