# What is installed beside the programs, and the Debian package: `cpack --config build/CPackConfig.cmake`.
install(FILES README.md LICENSE DESTINATION share/doc/xprof)
install(DIRECTORY docs DESTINATION share/doc/xprof)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_VERSION ${XPROF_VERSION})
set(CPACK_PACKAGE_CONTACT "The xprof project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "cross-profiler for Linux hosts, cards and OpenCL kernels")
set(CPACK_PACKAGE_DESCRIPTION "Samples a program here or over SSH, and takes the commands of Intel VTune.")
set(CPACK_PACKAGE_DIRECTORY "${CMAKE_BINARY_DIR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libc6-dbg, libdebuginfod1, ocl-icd-libopencl1")
# The other architectures' tracers run on targets, so their libraries are no dependencies here.
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/package_dependencies.cmake")
include(CPack)
