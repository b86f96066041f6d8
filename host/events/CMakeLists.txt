xprof_library(events xprof_base ${pfm})
