xprof_library(record xprof_unwind)
