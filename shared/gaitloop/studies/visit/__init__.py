"""The report on a trial or a visit."""
