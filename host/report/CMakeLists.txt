xprof_library(report xprof_profile PkgConfig::zlib)

file(GLOB page_files CONFIGURE_DEPENDS page/web/*)
add_custom_command(OUTPUT page_text.cpp DEPENDS ${page_files} page/embed.cmake
  COMMAND "${CMAKE_COMMAND}" -DOUTPUT=page_text.cpp -P "${CMAKE_CURRENT_SOURCE_DIR}/page/embed.cmake")
target_sources(xprof_report PRIVATE page_text.cpp)
set_source_files_properties(page_text.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
