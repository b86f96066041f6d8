# The agent for riscv64 Linux. Debian and Ubuntu have this compiler in g++-riscv64-linux-gnu.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR riscv64)
set(XPROF_COMPILER_NAMES riscv64-linux-gnu-g++)
# Before GCC 13, atomic operations on less than a word are calls into a library, which a card need not have.
set(CMAKE_CXX_STANDARD_LIBRARIES -l:libatomic.a)
include("${CMAKE_CURRENT_LIST_DIR}/../cmake/find_agent_compiler.cmake")
