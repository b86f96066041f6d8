xprof_library(agent xprof_trace)
