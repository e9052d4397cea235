"""The parts of a report. Each is one function, which yields blocks for every format."""
