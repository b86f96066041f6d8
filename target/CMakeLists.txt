# The code that runs on a target. The top-level build adds this folder for the libraries that the host and the
# tests share, and builds it again as a project of its own for each architecture's agent.
cmake_minimum_required(VERSION 3.21)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(xprof-agent CXX)
  include(../cmake/common.cmake)
  add_compile_options(-ffunction-sections -fdata-sections)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)  # The tracers share its libraries.
  set(XPROF_BUILDING_AGENT ON)

  set(XPROF_SANITIZE "" CACHE STRING "Sanitizers for the agent and the tracers, such as address,undefined or thread")
  if(XPROF_SANITIZE)
    add_compile_options(-fsanitize=${XPROF_SANITIZE} -g1)
    add_link_options(-fsanitize=${XPROF_SANITIZE})
  endif()
endif()

set(CMAKE_CXX_STANDARD 14)  # The compilers for Knights Corner go no further.
# Before glibc 2.17, clock_gettime is in librt.
xprof_library(target/base LINKS Threads::Threads rt)
foreach(folder format link elf system unwind record jit inject/abi inject/server agent)
  xprof_library(target/${folder})
endforeach()
add_subdirectory(arch)
add_subdirectory(../drivers drivers)

add_executable(xprof-agent agent/main.cpp)
target_link_libraries(xprof-agent xprof_target_agent)

if(XPROF_BUILDING_AGENT)
  # It is sent over the link, so what does not run for every sample is built small.
  foreach(library link elf jit inject_server agent)
    target_compile_options(xprof_target_${library} PRIVATE $<$<CONFIG:Release>:-Os>)
  endforeach()
  target_link_options(xprof-agent PRIVATE -Wl,--gc-sections -Wl,--build-id $<$<CONFIG:Release>:-s>)
  if(NOT XPROF_SANITIZE)  # The sanitizers' runtimes need the dynamic linker.
    target_link_options(xprof-agent PRIVATE -static)
    # Before glibc 2.34 a static link drops the thread functions that libstdc++ refers to weakly.
    target_link_libraries(xprof-agent -Wl,--whole-archive -lpthread -Wl,--no-whole-archive)
    # See agent/fstat_wrapper.cpp. The C library calls the function by the names with underscores.
    target_link_options(xprof-agent PRIVATE -Wl,--undefined=__wrap_fstat
                        -Wl,--wrap=fstat,--wrap=fstat64,--wrap=__fstat,--wrap=__fstat64)
  endif()
  add_subdirectory(../gpu gpu)
else()
  # The top-level build has these for the unit tests, the linter and the build file by file.
  set_target_properties(xprof-agent PROPERTIES EXCLUDE_FROM_ALL ON)
  if(XPROF_TESTS)
    add_subdirectory(../gpu gpu EXCLUDE_FROM_ALL)
  endif()
endif()
