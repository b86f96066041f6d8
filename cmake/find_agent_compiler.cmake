# The end of every toolchain file: finds one of XPROF_COMPILER_NAMES, unless a compiler was given.
if(NOT CMAKE_CXX_COMPILER)
  find_program(XPROF_FOUND_COMPILER NAMES ${XPROF_COMPILER_NAMES} NO_CACHE)
  set(CMAKE_CXX_COMPILER "${XPROF_FOUND_COMPILER}")
endif()
