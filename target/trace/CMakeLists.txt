xprof_library(trace xprof_drivers)
