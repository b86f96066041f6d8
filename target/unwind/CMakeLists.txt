xprof_library(unwind xprof_protocol)
