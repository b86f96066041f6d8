find_package(PkgConfig REQUIRED)
pkg_check_modules(ssh REQUIRED IMPORTED_TARGET libssh libcrypto)
pkg_check_modules(elfutils REQUIRED IMPORTED_TARGET libdw libelf liblzma)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(capstone REQUIRED IMPORTED_TARGET capstone)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
find_path(protozero protozero/pbf_writer.hpp REQUIRED)
include_directories(SYSTEM "${protozero}")
find_library(iberty iberty REQUIRED)
find_library(pfm pfm REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

foreach(folder base events result symbols profile report remote collect exchange selftest cli)
  add_subdirectory(${folder})
endforeach()

add_executable(xprof cli/main.cpp)
target_link_libraries(xprof xprof_cli)
set_target_properties(xprof PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")
install(TARGETS xprof DESTINATION bin)

# The command writes its own man page and completion.
set(share "${CMAKE_BINARY_DIR}/share")
file(MAKE_DIRECTORY "${share}/man/man1" "${share}/bash-completion/completions")
add_custom_command(TARGET xprof POST_BUILD
  COMMAND xprof -help man-page > "${share}/man/man1/xprof.1"
  COMMAND xprof -help bash-completion > "${share}/bash-completion/completions/xprof")
install(DIRECTORY "${share}" DESTINATION .)
