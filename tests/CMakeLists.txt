find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests xprof_host_cli xprof_target_agent GTest::gmock GTest::gtest_main rapidcheck)
target_link_libraries(unit_tests xprof_target_inject_itt xprof_gpu_opencl xprof_gpu_level_zero xprof_gpu_sampling)
target_compile_definitions(unit_tests PRIVATE CL_TARGET_OPENCL_VERSION=300)
target_compile_options(unit_tests PRIVATE -O0)  # Optimising them takes far longer than running them.
# The tests of a folder are one unit, like its library.
set_target_properties(unit_tests PROPERTIES UNITY_BUILD_MODE GROUP)
xprof_group_by_folder(${unit_sources})
target_precompile_headers(unit_tests PRIVATE <gmock/gmock.h> <gtest/gtest.h> <filesystem> <fstream> <thread>)
# In one process, since starting one for each test would take ten times as long as the tests.
add_test(NAME unit COMMAND unit_tests --gtest_brief=1)
set_tests_properties(unit PROPERTIES LABELS unit TIMEOUT 600 ENVIRONMENT RC_PARAMS=seed=1)

if(NOT XPROF_AGENTS)
  return()
endif()

add_executable(replay bench/replay.cpp)
target_link_libraries(replay xprof_host_result xprof_drivers_files xprof_drivers_perf)
add_executable(list_instructions tools/list_instructions.cpp)
target_link_libraries(list_instructions xprof_host_symbols)

# Debian's pytest belongs to Debian's Python, which need not be the first in PATH.
find_program(XPROF_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH REQUIRED)

# Boots a card once for all the test files, with the settings that follow. tests/system/conftest.py says what each is for.
function(xprof_card_fixture name architecture)
  set(directory "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  add_test(${name}.up "${XPROF_ROOT}/toolchain/card" up "${directory}" ${architecture})
  add_test(${name}.down "${XPROF_ROOT}/toolchain/card" down "${directory}")
  set_tests_properties(${name}.up PROPERTIES FIXTURES_SETUP ${name} ENVIRONMENT "${ARGN}")
  set_tests_properties(${name}.down PROPERTIES FIXTURES_CLEANUP ${name})
  string(TOUPPER "XPROF_TEST_${name}" variable)
  set(cards ${cards} ${name} PARENT_SCOPE)
  set(card_variables ${card_variables} "${variable}=${directory}" PARENT_SCOPE)
endfunction()
xprof_card_fixture(card aarch64 XPROF_CARD_CLOCK=real)
xprof_card_fixture(exact_card aarch64 XPROF_CARD_CLOCK=instructions)
xprof_card_fixture(riscv_card riscv64 XPROF_CARD_CLOCK=instructions XPROF_CARD_INSTRUCTION_NS=2)
xprof_card_fixture(x86_card x86_64 XPROF_CARD_CPUS=1)

function(xprof_pytest name label marks path)
  add_test(${name} "${XPROF_PYTHON}" -B -m pytest -q -rfEs --tb=short -p no:cacheprovider -m "${marks}" "${path}")
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 1800 FIXTURES_REQUIRED "${cards}"
    ENVIRONMENT "XPROF_BUILD_DIR=${CMAKE_BINARY_DIR};${card_variables}")
endfunction()

# The tests that compare with a real clock, from whichever file. Only they may be run again after steal.
xprof_pytest(clock.alone clock "clock and alone" "${CMAKE_CURRENT_SOURCE_DIR}/system")
xprof_pytest(clock clock "clock and not alone" "${CMAKE_CURRENT_SOURCE_DIR}/system")
# A preempted thread spends time in the scheduler, where its deep stack is rightly cut. So a test that bounds the
# share of cut stacks would also measure how often the tests beside it wake up.
set_tests_properties(clock.alone PROPERTIES RUN_SERIAL ON)

file(GLOB system_tests CONFIGURE_DEPENDS system/test_*.py)
foreach(file IN LISTS system_tests)
  string(REGEX REPLACE ".*/test_(.*)\\.py" "system.\\1" name "${file}")
  xprof_pytest(${name} system "not clock and not alone" "${file}")
endforeach()

# The longest start first, so that no core idles at the end.
set_tests_properties(system.stacks PROPERTIES COST 2)
set_tests_properties(clock system.fuzz system.sanitizers PROPERTIES COST 1)

# Beside another test, the two CPUs of the card would have to take turns on a host with two cores.
xprof_pytest(system.alone system "alone and not clock" "${CMAKE_CURRENT_SOURCE_DIR}/system")
set_tests_properties(system.alone PROPERTIES RUN_SERIAL ON)
