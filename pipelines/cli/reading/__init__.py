"""The parts of `alpr read`: finding files, reading them on all cores, and presenting the results."""
