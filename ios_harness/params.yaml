# Options of `alpr bench run`. Any other may be added, such as team or frames.
bench:
  device: host   # or the UDID of a simulator or an attached iPhone
  rounds: 25
