# Shared by the host build and by each agent's own build.
get_filename_component(XPROF_ROOT "${CMAKE_CURRENT_LIST_DIR}/.." ABSOLUTE)
set(XPROF_VERSION 0.1.0)
set(XPROF_BUILD_NUMBER 100)  # Scripts compare it, so it grows with the version.

option(XPROF_WERROR "Treat compiler warnings as errors" OFF)
# Each library is compiled as one unit, in a third of the time. So private names must be unique within a library.
option(CMAKE_UNITY_BUILD "Compile each library as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${XPROF_WERROR}>:-Werror>)
# GCC takes a source file that is included into a unit for a header.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
include_directories("${XPROF_ROOT}")
add_compile_definitions(XPROF_VERSION="${XPROF_VERSION}" )
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

# Makes the library xprof_NAME from the sources in the current folder; the other arguments are its dependencies.
function(xprof_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(xprof_${name} STATIC ${sources})
  target_link_libraries(xprof_${name} PUBLIC ${ARGN})
endfunction()
