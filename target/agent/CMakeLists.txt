xprof_library(agent xprof_drivers)
