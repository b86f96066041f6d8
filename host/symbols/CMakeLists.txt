xprof_library(symbols xprof_result xprof_unwind PkgConfig::elfutils PkgConfig::capstone ${iberty} ${CMAKE_DL_LIBS})
