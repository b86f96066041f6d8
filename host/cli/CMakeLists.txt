xprof_library(cli xprof_selftest)
