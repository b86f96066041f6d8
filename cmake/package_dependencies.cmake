# Run by CPack on the staged tree: asks dpkg which packages the command needs.
set(work "${CPACK_TOPLEVEL_DIRECTORY}/dependencies")
file(WRITE "${work}/debian/control" "")
execute_process(COMMAND dpkg-shlibdeps -O "${CPACK_TEMPORARY_DIRECTORY}/usr/bin/xprof"
  "${CPACK_TEMPORARY_DIRECTORY}/usr/libexec/xprof-llvm.so" WORKING_DIRECTORY "${work}"
  OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "shlibs:Depends=" "" CPACK_DEBIAN_PACKAGE_DEPENDS "${answer}")
