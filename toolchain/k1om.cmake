# The agent for Knights Corner (Xeon Phi x100), with the compiler of the MPSS SDK. docs/targets.md says what has been tried.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR k1om)
set(XPROF_INSTRUCTION_SET x86_64)
set(XPROF_COMPILER_NAMES k1om-mpss-linux-g++)
set(XPROF_COMPILER_REMEDY "install the SDK of MPSS 3.6 or later in /opt/mpss, or set MPSS_SDK to its directory")
include("${CMAKE_CURRENT_LIST_DIR}/../cmake/mpss_sdk.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/../cmake/find_agent_compiler.cmake")
