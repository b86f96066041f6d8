# The agent for aarch64 Linux. Debian and Ubuntu have this compiler in g++-aarch64-linux-gnu.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(XPROF_COMPILER_NAMES aarch64-linux-gnu-g++)
include("${CMAKE_CURRENT_LIST_DIR}/../cmake/find_agent_compiler.cmake")
