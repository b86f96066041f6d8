xprof_library(result xprof_base PkgConfig::zstd nlohmann_json::nlohmann_json)
