"""What `siipipe add` proposes for a process file, from a source's labels and values."""
