find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests xprof_cli xprof_agent GTest::gmock GTest::gtest_main rapidcheck)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS unit ENVIRONMENT RC_PARAMS=seed=1)

if(NOT XPROF_AGENTS)
  return()
endif()

add_executable(replay bench/replay.cpp)
target_link_libraries(replay xprof_result xprof_drivers)

# Debian's pytest belongs to Debian's Python, which need not be the first in PATH.
find_program(XPROF_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH REQUIRED)
set(card "${CMAKE_CURRENT_BINARY_DIR}/card")
add_test(card.up "${XPROF_ROOT}/toolchain/card" up "${card}")
add_test(card.down "${XPROF_ROOT}/toolchain/card" down "${card}")
set_tests_properties(card.up PROPERTIES FIXTURES_SETUP card)
set_tests_properties(card.down PROPERTIES FIXTURES_CLEANUP card)

file(GLOB system_tests CONFIGURE_DEPENDS system/test_*.py)
foreach(file IN LISTS system_tests)
  string(REGEX REPLACE ".*/test_(.*)\\.py" "system.\\1" name "${file}")
  add_test(${name} "${XPROF_PYTHON}" -B -m pytest -q -rs --tb=short -p no:cacheprovider "${file}")
  set_tests_properties(${name} PROPERTIES LABELS system TIMEOUT 900 FIXTURES_REQUIRED card
    ENVIRONMENT "XPROF_BUILD_DIR=${CMAKE_BINARY_DIR};XPROF_TEST_CARD=${card}")
endforeach()
