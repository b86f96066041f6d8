# The plug-in xprof-llvm.so holds LLVM's disassemblers for the instruction sets that Zydis does not read. It is
# loaded only for such code: LLVM's own shared library is over 100 MB, and even these parts, linked into the
# command, would add a millisecond of relocations to every start.
find_program(XPROF_LLVM_CONFIG llvm-config REQUIRED)

function(xprof_ask_llvm variable)
  execute_process(COMMAND "${XPROF_LLVM_CONFIG}" ${ARGN} OUTPUT_VARIABLE answer COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(answer UNIX_COMMAND "${answer}")
  set(${variable} ${answer} PARENT_SCOPE)
endfunction()

xprof_ask_llvm(llvm_headers --includedir)
xprof_ask_llvm(llvm_archives --link-static --libfiles aarch64disassembler riscvdisassembler)
# Of the libraries that LLVM may want, these parts use only zlib, zstd and terminfo.
xprof_ask_llvm(llvm_system_libraries --link-static --system-libs)
list(FILTER llvm_system_libraries EXCLUDE REGEX "z3|xml2")

# It has no code of its own, and offers these functions of LLVM's C interface.
set(llvm_functions LLVMCreateDisasmCPUFeatures)
foreach(machine AArch64 RISCV)
  foreach(part TargetInfo TargetMC Disassembler)
    list(APPEND llvm_functions LLVMInitialize${machine}${part})
  endforeach()
endforeach()
list(TRANSFORM llvm_functions PREPEND LINKER:--undefined=)
file(CONFIGURE OUTPUT llvm_plugin.cpp CONTENT "")
file(CONFIGURE OUTPUT llvm_plugin.map CONTENT "{ global: LLVM*Disasm*; LLVMInitialize*; local: *; };\n")

add_library(xprof-llvm MODULE "${CMAKE_CURRENT_BINARY_DIR}/llvm_plugin.cpp")
target_link_libraries(xprof-llvm PRIVATE ${llvm_archives} ${llvm_system_libraries})
target_link_options(xprof-llvm PRIVATE ${llvm_functions} LINKER:--gc-sections LINKER:--as-needed
                    "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/llvm_plugin.map")
set_target_properties(xprof-llvm PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/libexec")
install(TARGETS xprof-llvm DESTINATION libexec)
