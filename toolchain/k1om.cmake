# The agent for Knights Corner (Xeon Phi x100), with the compiler of the MPSS SDK. Not yet built with that
# compiler or run on a real card. Set MPSS_SDK if the SDK is not in its usual place.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR k1om)
set(XPROF_INSTRUCTION_SET x86_64)
set(XPROF_COMPILER_NAMES k1om-mpss-linux-g++)
file(GLOB XPROF_COMPILER_HINTS "$ENV{MPSS_SDK}/sysroots/*-mpsssdk-linux/usr/bin/k1om-mpss-linux"
     "/opt/mpss/*/sysroots/*-mpsssdk-linux/usr/bin/k1om-mpss-linux")
include("${CMAKE_CURRENT_LIST_DIR}/../cmake/find_agent_compiler.cmake")
