xprof_library(gpu_common xprof_protocol Threads::Threads ${CMAKE_DL_LIBS})
