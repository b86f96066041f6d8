xprof_library(cli xprof_selftest xprof_exchange)
target_compile_definitions(xprof_cli PRIVATE XPROF_BUILD_NUMBER=${XPROF_BUILD_NUMBER})
