# Finds Intel's MPSS SDK, and makes its compiler work wherever the SDK lies.
#
#   SDK/sysroots/x86_64-mpsssdk-linux/   the compiler and the binutils, in usr/bin/k1om-mpss-linux
#   SDK/sysroots/k1om-mpss-linux/        the card's headers and libraries

# Sets `variable` to the host's part of the newest SDK. An SDK is named after its version, in which 3.10 comes after 3.9.
function(xprof_find_newest_mpss_sdk variable)
  # The environment's setting is remembered, since a build may configure itself again without it.
  set(MPSS_SDK /opt/mpss CACHE PATH "An MPSS SDK, or a directory of several")
  if(NOT "$ENV{MPSS_SDK}" STREQUAL "")
    file(REAL_PATH "$ENV{MPSS_SDK}" named)
    set_property(CACHE MPSS_SDK PROPERTY VALUE "${named}")
  endif()

  set(host_part "sysroots/*-mpsssdk-linux")
  set(unpacked "${MPSS_SDK}/opt/mpss")  # Where the SDK is after its package was unpacked by hand.
  file(GLOB found "${MPSS_SDK}/${host_part}" "${MPSS_SDK}/*/${host_part}" "${unpacked}/*/${host_part}")
  list(SORT found COMPARE NATURAL)
  list(POP_BACK found newest)
  set(${variable} "${newest}" PARENT_SCOPE)
endfunction()

# Sets `variable` to a copy of toolchain/k1om-compiler, beside the links that it needs.
function(xprof_wrap_mpss_compiler host_part variable)
  cmake_path(GET host_part PARENT_PATH sysroots)
  cmake_path(GET sysroots PARENT_PATH sdk)
  message(STATUS "MPSS SDK: ${sdk}")
  cmake_path(GET sdk FILENAME version)
  set(links "${CMAKE_BINARY_DIR}/mpss-${version}")
  set(wrapper "${links}/k1om-mpss-linux-g++")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../toolchain/k1om-compiler" "${wrapper}" COPYONLY)

  file(CREATE_LINK "${host_part}" "${links}/host" SYMBOLIC)
  file(CREATE_LINK "${sysroots}/k1om-mpss-linux" "${links}/card" SYMBOLIC)
  set(programs host/usr/bin/k1om-mpss-linux)
  foreach(tool as ld)  # The compiler looks for these.
    file(CREATE_LINK "${programs}/k1om-mpss-linux-${tool}" "${links}/${tool}" SYMBOLIC)
  endforeach()
  foreach(tool ar ranlib)  # CMake looks for these.
    file(CREATE_LINK "${programs}/k1om-mpss-linux-${tool}" "${links}/k1om-mpss-linux-${tool}" SYMBOLIC)
  endforeach()
  set(${variable} "${wrapper}" PARENT_SCOPE)
endfunction()

if(NOT CMAKE_CXX_COMPILER)
  xprof_find_newest_mpss_sdk(mpss_host_part)
  if(mpss_host_part)
    xprof_wrap_mpss_compiler("${mpss_host_part}" CMAKE_CXX_COMPILER)
  endif()
endif()
