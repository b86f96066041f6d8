# The agent for x86_64 Linux. Debian and Ubuntu have this compiler in g++-x86-64-linux-gnu.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(XPROF_COMPILER_NAMES x86_64-linux-gnu-g++)
include("${CMAKE_CURRENT_LIST_DIR}/../cmake/find_agent_compiler.cmake")
