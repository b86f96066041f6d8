find_package(PkgConfig REQUIRED)
pkg_check_modules(ssh REQUIRED IMPORTED_TARGET libssh libcrypto)
pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET libdw libelf liblzma)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
find_path(protozero protozero/pbf_writer.hpp REQUIRED)
include_directories(SYSTEM "${protozero}")
find_library(iberty iberty REQUIRED)
find_library(pfm pfm REQUIRED)
find_library(zydis Zydis REQUIRED)
include("${XPROF_ROOT}/cmake/llvm.cmake")
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# The host's part of each instruction set; see target/arch/CMakeLists.txt.
file(GLOB_RECURSE arch_sources CONFIGURE_DEPENDS "${XPROF_ROOT}/target/arch/host*.cpp")
add_library(xprof_host_arch STATIC ${arch_sources})
target_link_libraries(xprof_host_arch PUBLIC xprof_target_arch PRIVATE ${zydis} fmt::fmt ${CMAKE_DL_LIBS})
target_include_directories(xprof_host_arch SYSTEM PRIVATE ${llvm_headers})
add_dependencies(xprof_host_arch xprof-llvm)
set_target_properties(xprof_host_arch PROPERTIES UNITY_BUILD_MODE GROUP)
xprof_group_by_folder(${arch_sources})

xprof_library(host/base LINKS fmt::fmt PkgConfig::utf8proc)
xprof_library(host/pmu LINKS ${pfm})
xprof_library(host/result LINKS PkgConfig::zstd PkgConfig::sqlite nlohmann_json::nlohmann_json)
xprof_library(host/code LINKS xprof_host_arch)
xprof_library(host/symbols LINKS PkgConfig::elfutils ${iberty} ${CMAKE_DL_LIBS})
xprof_library(host/remote LINKS PkgConfig::ssh PkgConfig::elfutils)
xprof_library(host/export LINKS PkgConfig::zlib)
foreach(folder model diagnosis load query advice report viewer collect import selftest cli)
  xprof_library(host/${folder})
endforeach()
target_compile_definitions(xprof_host_cli PRIVATE XPROF_BUILD_NUMBER=${XPROF_BUILD_NUMBER})

# The viewer's page is part of the command.
file(GLOB page_files CONFIGURE_DEPENDS viewer/web/*)
add_custom_command(OUTPUT page_text.cpp DEPENDS ${page_files} viewer/embed.cmake
  COMMAND "${CMAKE_COMMAND}" -DOUTPUT=page_text.cpp -P "${CMAKE_CURRENT_SOURCE_DIR}/viewer/embed.cmake")
target_sources(xprof_host_viewer PRIVATE page_text.cpp)
set_source_files_properties(page_text.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(xprof cli/main.cpp)
target_link_libraries(xprof xprof_host_cli)
set_target_properties(xprof PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")
install(TARGETS xprof DESTINATION bin)

# The command writes its own man page and completion.
set(share "${CMAKE_BINARY_DIR}/share")
file(MAKE_DIRECTORY "${share}/man/man1" "${share}/bash-completion/completions")
add_custom_command(TARGET xprof POST_BUILD
  COMMAND xprof -help man-page > "${share}/man/man1/xprof.1"
  COMMAND xprof -help bash-completion > "${share}/bash-completion/completions/xprof")
install(DIRECTORY "${share}" DESTINATION .)
