"""The experiments of the speed paper (Johnson et al.)."""
