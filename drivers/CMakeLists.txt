xprof_library(drivers xprof_record)
