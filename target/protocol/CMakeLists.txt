xprof_library(protocol Threads::Threads)
