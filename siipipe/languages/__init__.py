"""What siipipe knows of each language, one data file for each."""
