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

# Sets `variable` to the libraries of the folders that layers.txt lets `folder` use.
function(xprof_layers_below folder variable)
  set(table "${XPROF_ROOT}/cmake/layers.txt")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${table}")
  file(READ "${table}" text)
  string(REGEX REPLACE "\n +" " " text "\n${text}")  # An indented line continues the one before.
  if(NOT text MATCHES "\n${folder}:([^\n]*)")
    message(FATAL_ERROR "${folder} has no row in ${table}")
  endif()
  string(REGEX MATCHALL "[^ ]+" folders "${CMAKE_MATCH_1}")
  list(TRANSFORM folders REPLACE "/" "_")
  list(TRANSFORM folders PREPEND xprof_)
  set(${variable} ${folders} PARENT_SCOPE)
endfunction()

# Makes the sources of each folder one unit, in a target whose UNITY_BUILD_MODE is GROUP.
function(xprof_group_by_folder)
  foreach(source IN LISTS ARGN)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${XPROF_ROOT}" OUTPUT_VARIABLE path)
    cmake_path(GET path PARENT_PATH folder)
    string(REPLACE "/" "_" group "${folder}")
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${group}")
  endforeach()
endfunction()

# Makes the library of a folder: xprof_host_query for host/query. It holds every source below the folder, except
# main.cpp and those whose path matches WITHOUT. LINKS names the outside libraries that it needs.
function(xprof_library folder)
  cmake_parse_arguments(PARSE_ARGV 1 given "" WITHOUT LINKS)
  string(REPLACE "/" "_" library "xprof_${folder}")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${XPROF_ROOT}" "${XPROF_ROOT}/${folder}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  if(given_WITHOUT)
    list(FILTER sources EXCLUDE REGEX "${given_WITHOUT}")
  endif()
  list(TRANSFORM sources PREPEND "${XPROF_ROOT}/")
  xprof_layers_below(${folder} below)
  if(sources)
    add_library(${library} STATIC EXCLUDE_FROM_ALL ${sources})
    target_link_libraries(${library} PUBLIC ${below} ${given_LINKS})
  else()
    add_library(${library} INTERFACE)
    target_link_libraries(${library} INTERFACE ${below} ${given_LINKS})
  endif()
endfunction()
