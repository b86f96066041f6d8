# Builds an agent for each file in toolchain/ whose compiler is present.
include(ExternalProject)
set(XPROF_AGENT_BUILD_TYPE Release CACHE STRING "Build type of the agents; Release strips them")
set(XPROF_AGENT_ARCHITECTURES "" CACHE STRING "The agents to build, such as x86_64; empty for all")
set(XPROF_NATIVE_AGENT_FLAGS "" CACHE STRING "Compiler flags for the agent of this architecture")

# Sets `variable` to the reason why the toolchain's compiler cannot build an agent, or to nothing if it can.
function(xprof_check_cross_compiler architecture variable)
  set(trial "${CMAKE_BINARY_DIR}/agents/${architecture}/trial")
  file(WRITE "${trial}.cpp" [[
#include <memory>
#include <string>
int main() { return std::make_unique<std::string>("C++14")->empty(); }
]])
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -std=c++14 -pthread -static "${trial}.cpp" -o "${trial}"
                  RESULT_VARIABLE status ERROR_VARIABLE complaint OUTPUT_QUIET)
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -dumpversion OUTPUT_VARIABLE version OUTPUT_STRIP_TRAILING_WHITESPACE
                  ERROR_QUIET)
  if(version AND version VERSION_LESS 5)
    set(${variable} "is GCC ${version}, and the agent needs GCC 5 or later" PARENT_SCOPE)
  elseif(NOT status EQUAL 0)
    string(REGEX MATCH "[^\n]+" first_line "${complaint}\n${status}")
    set(${variable} "cannot make a static C++14 program (${first_line})" PARENT_SCOPE)
  endif()
endfunction()

# A function, so that the toolchain file's settings do not reach the host build.
function(xprof_add_agent toolchain)
  get_filename_component(architecture "${toolchain}" NAME_WE)
  string(COMPARE EQUAL "${architecture}" "${CMAKE_HOST_SYSTEM_PROCESSOR}" is_native)
  if(is_native)
    set(native_arguments "-DCMAKE_CXX_FLAGS=${XPROF_NATIVE_AGENT_FLAGS}")
  else()
    set(CMAKE_CXX_COMPILER "")
  endif()
  set(XPROF_COMPILER_REMEDY "install that compiler, with its static libraries")  # A toolchain file may know better.
  include("${toolchain}")
  if(NOT CMAKE_CXX_COMPILER)
    message(STATUS "Agent for ${architecture}: skipped, because ${XPROF_COMPILER_NAMES} was not found; ${XPROF_COMPILER_REMEDY}")
    return()
  endif()
  if(NOT is_native)
    xprof_check_cross_compiler(${architecture} obstacle)
  endif()
  if(obstacle)
    message(STATUS "Agent for ${architecture}: skipped, because ${CMAKE_CXX_COMPILER} ${obstacle}; ${XPROF_COMPILER_REMEDY}")
    return()
  endif()
  message(STATUS "Agent for ${architecture}: ${CMAKE_CXX_COMPILER}")
  # A build tree cannot change its compiler, so each compiler has its own.
  string(MD5 compiler_key "${CMAKE_CXX_COMPILER}")
  string(SUBSTRING "${compiler_key}" 0 8 compiler_key)
  set(output "${CMAKE_BINARY_DIR}/libexec/xprof/${architecture}")
  ExternalProject_Add(agent_${architecture}
    SOURCE_DIR "${XPROF_ROOT}/target"
    PREFIX "agents/${architecture}"
    BINARY_DIR "agents/${architecture}/build-${compiler_key}"
    CMAKE_ARGS "-DCMAKE_TOOLCHAIN_FILE=${toolchain}" "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}"
               "-DCMAKE_BUILD_TYPE=${XPROF_AGENT_BUILD_TYPE}" "-DCMAKE_CXX_FLAGS_RELEASE=-O2 -DNDEBUG"
               "-DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}" "-DXPROF_WERROR=${XPROF_WERROR}"
               "-DCMAKE_UNITY_BUILD=${CMAKE_UNITY_BUILD}" ${native_arguments}
               "-DCMAKE_RUNTIME_OUTPUT_DIRECTORY=${output}" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    BUILD_ALWAYS ON
    INSTALL_COMMAND "")
  if(NOT is_native)
    add_dependencies(cross_agents agent_${architecture})
  endif()
  install(DIRECTORY "${output}" DESTINATION libexec/xprof USE_SOURCE_PERMISSIONS)
endfunction()

add_custom_target(cross_agents)  # All but this machine's own.
file(GLOB toolchains CONFIGURE_DEPENDS "${XPROF_ROOT}/toolchain/*.cmake")
foreach(toolchain IN LISTS toolchains)
  get_filename_component(architecture "${toolchain}" NAME_WE)
  if(NOT XPROF_AGENT_ARCHITECTURES OR architecture IN_LIST XPROF_AGENT_ARCHITECTURES)
    xprof_add_agent("${toolchain}")
  endif()
endforeach()
