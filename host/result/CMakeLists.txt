xprof_library(result xprof_base PkgConfig::zstd PkgConfig::sqlite nlohmann_json::nlohmann_json)
