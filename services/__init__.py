"""One package a process: subscribe, call the library, publish."""
