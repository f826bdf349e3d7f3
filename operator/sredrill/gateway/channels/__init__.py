"""One module or package for each channel. `gateway.channel` says what each gives."""
