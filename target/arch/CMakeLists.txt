# Each folder here is one instruction set. Its files go to one of three libraries:
#   native*.cpp  what the agent needs of the set that it runs on; only that set's are compiled
#   host*.cpp    what only the host needs, of every set
#   all others   the portable table, of every set
set(instruction_set ${CMAKE_SYSTEM_PROCESSOR})
if(DEFINED XPROF_INSTRUCTION_SET)
  set(instruction_set ${XPROF_INSTRUCTION_SET})  # From a toolchain file whose machine goes by another name.
endif()

xprof_library(target/arch WITHOUT "/(native|host)[^/]*$")
get_target_property(kind xprof_target_arch TYPE)
if(kind STREQUAL STATIC_LIBRARY)
  if(NOT IS_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/${instruction_set}")
    message(FATAL_ERROR "xprof does not know the instruction set '${instruction_set}'. It needs a folder in "
                        "target/arch; see \"Adding things\" in docs/architecture.md.")
  endif()
  file(GLOB native_sources CONFIGURE_DEPENDS native*.cpp ${instruction_set}/native*.cpp)
  target_sources(xprof_target_arch PRIVATE ${native_sources})
  # Every set uses the same private names, so each is a unit of its own.
  set_target_properties(xprof_target_arch PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources xprof_target_arch SOURCES)
  xprof_group_by_folder(${sources})
endif()
