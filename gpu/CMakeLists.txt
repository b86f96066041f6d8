# The two libraries that are loaded into an app, and the probe program. Each agent's build makes all three.
#
# What they hold for ITT tasks and JIT names is in target/inject, and needs only C++14. The code for a device
# API is in this folder. It is added if the compiler has C++17 and that API's headers are installed.
include(CheckIncludeFileCXX)
check_include_file_cxx(CL/cl_layer.h XPROF_HAS_OPENCL -DCL_TARGET_OPENCL_VERSION=300)
check_include_file_cxx(level_zero/layers/zel_tracing_api.h XPROF_HAS_LEVEL_ZERO)

set(device_apis "")
foreach(api opencl level_zero)
  string(TOUPPER "XPROF_HAS_${api}" has_headers)
  if(${has_headers} AND cxx_std_17 IN_LIST CMAKE_CXX_COMPILE_FEATURES)
    list(APPEND device_apis ${api})
  else()
    message(STATUS "Tracer for ${api}: left out; it needs C++17 and the API's headers")
  endif()
endforeach()

xprof_library(target/inject/client LINKS ${CMAKE_DL_LIBS})
xprof_library(target/inject/itt)
xprof_library(target/inject/preload)

if(device_apis)
  set(CMAKE_CXX_STANDARD 17)
  add_compile_definitions(CL_TARGET_OPENCL_VERSION=300)
  xprof_library(gpu/common)
  # A GPU is measured through Level Zero, also when its kernels are OpenCL's.
  if(level_zero IN_LIST device_apis)
    xprof_library(gpu/sampling WITHOUT "/without_level_zero")
  else()
    xprof_library(gpu/sampling WITHOUT "/(counter|gpu|kernel|metric|stall|stream)_[^/]*$")
  endif()
endif()

add_library(xprof-tracer MODULE)
add_library(xprof-preload MODULE)
add_executable(xprof-probe probe/main.cpp)

# Puts all of a folder's library into a module. Linking it would add only what the module refers to, which is
# nothing, and --exclude-libs below would hide its exports.
function(xprof_embed module library)
  target_sources(${module} PRIVATE $<TARGET_OBJECTS:${library}>)
  target_link_libraries(${module} PRIVATE ${library})
endfunction()

xprof_embed(xprof-tracer xprof_target_inject_itt)
xprof_embed(xprof-preload xprof_target_inject_preload)

if(device_apis)
  target_sources(xprof-preload PRIVATE preload/stand_in.cpp)
  target_sources(xprof-probe PRIVATE probe/measurement.cpp)
  target_link_libraries(xprof-probe PRIVATE xprof_gpu_common)
endif()
foreach(api IN LISTS device_apis)
  xprof_library(gpu/${api})
  xprof_embed(xprof-tracer xprof_gpu_${api})
  target_sources(xprof-preload PRIVATE preload/${api}_stand_ins.cpp)

  file(GLOB probe_sources CONFIGURE_DEPENDS probe/${api}_*.cpp)
  target_sources(xprof-probe PRIVATE ${probe_sources})
  string(TOUPPER "XPROF_HAS_${api}" definition)
  target_compile_definitions(xprof-probe PRIVATE ${definition})
endforeach()

# They carry their own C++ library and hide it, so that the app's, of whatever age, is left alone.
foreach(name tracer preload probe)
  target_link_options(xprof-${name} PRIVATE -static-libstdc++ -Wl,--gc-sections,--exclude-libs,ALL,--build-id
                      -Wl,-z,nodelete,-z,defs $<$<CONFIG:Release>:-Wl,--strip-debug>)
endforeach()
target_link_options(xprof-tracer PRIVATE "-Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(xprof-preload PRIVATE "-Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/preload/exports.map")
foreach(name tracer preload)
  # Binding a call at its first use takes more stack than a signal handler may have.
  target_link_options(xprof-${name} PRIVATE -Wl,-z,now)
  set_target_properties(xprof-${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
endforeach()

# Only a glibc that has the thread functions in libc, as it does since 2.34, needs this. The sanitizers' runtimes ask for
# the versions that they were built against.
if(CMAKE_HAVE_LIBC_PTHREAD AND NOT XPROF_SANITIZE)
  add_subdirectory(../target/inject/old_glibc old_glibc)
  foreach(name tracer preload probe)
    xprof_link_for_old_glibc(xprof-${name})
  endforeach()
endif()
