xprof_library(profile xprof_symbols)
