xprof_library(report xprof_profile)
