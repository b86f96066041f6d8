# Builds an agent for each file in toolchain/ whose compiler is present.
include(ExternalProject)
set(XPROF_AGENT_BUILD_TYPE Release CACHE STRING "Build type of the agents; Release strips them")
set(XPROF_AGENT_ARCHITECTURES "" CACHE STRING "The agents to build, such as x86_64; empty for all")
set(XPROF_NATIVE_AGENT_FLAGS "" CACHE STRING "Compiler flags for the agent of this architecture")

# A function, so that the toolchain file's settings do not reach the host build.
function(xprof_add_agent toolchain)
  get_filename_component(architecture "${toolchain}" NAME_WE)
  if(NOT architecture STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
    set(CMAKE_CXX_COMPILER "")
  else()
    set(native_arguments "-DCMAKE_CXX_FLAGS=${XPROF_NATIVE_AGENT_FLAGS}")
  endif()
  include("${toolchain}")
  if(NOT CMAKE_CXX_COMPILER)
    message(STATUS "Agent for ${architecture}: skipped, because ${XPROF_COMPILER_NAMES} was not found")
    return()
  endif()
  message(STATUS "Agent for ${architecture}: ${CMAKE_CXX_COMPILER}")
  set(output "${CMAKE_BINARY_DIR}/libexec/xprof/${architecture}")
  ExternalProject_Add(agent_${architecture}
    SOURCE_DIR "${XPROF_ROOT}/target"
    PREFIX "agents/${architecture}"
    BINARY_DIR "agents/${architecture}/build"
    CMAKE_ARGS "-DCMAKE_TOOLCHAIN_FILE=${toolchain}" "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}"
               "-DCMAKE_BUILD_TYPE=${XPROF_AGENT_BUILD_TYPE}" "-DCMAKE_CXX_FLAGS_RELEASE=-O2 -DNDEBUG"
               "-DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}" "-DXPROF_WERROR=${XPROF_WERROR}"
               "-DCMAKE_UNITY_BUILD=${CMAKE_UNITY_BUILD}" ${native_arguments}
               "-DCMAKE_RUNTIME_OUTPUT_DIRECTORY=${output}" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    BUILD_ALWAYS ON
    INSTALL_COMMAND "")
  install(DIRECTORY "${output}" DESTINATION libexec/xprof USE_SOURCE_PERMISSIONS)
endfunction()

file(GLOB toolchains CONFIGURE_DEPENDS "${XPROF_ROOT}/toolchain/*.cmake")
foreach(toolchain IN LISTS toolchains)
  get_filename_component(architecture "${toolchain}" NAME_WE)
  if(NOT XPROF_AGENT_ARCHITECTURES OR architecture IN_LIST XPROF_AGENT_ARCHITECTURES)
    xprof_add_agent("${toolchain}")
  endif()
endforeach()
