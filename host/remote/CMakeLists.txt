xprof_library(remote xprof_symbols PkgConfig::ssh)
