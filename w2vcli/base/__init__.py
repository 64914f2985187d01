"""What every layer uses: errors, settings, files, streams, threads, and the compiler."""
