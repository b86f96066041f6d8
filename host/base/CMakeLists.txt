xprof_library(base xprof_protocol fmt::fmt)
