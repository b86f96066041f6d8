# Lets the tracers load on glibc 2.17, which CentOS 7 has, although they are built against a newer one.
#
# glibc 2.34 moved the functions of libdl and libpthread into libc, and gave each a new symbol version, which an older
# glibc refuses. So the tracers are linked against two stubs that have those libraries' names, and offer the functions
# without a version. The stubs are not installed. On the target the real libraries take their place: an old glibc has
# the functions there, and a new one still has the libraries, empty, and the functions in libc.
function(xprof_glibc_stub name version)
  add_library(xprof_${name}_stub SHARED ${name}_stub.cpp)
  set_target_properties(xprof_${name}_stub PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version})
  target_link_options(xprof_${name}_stub PRIVATE -nostdlib)
endfunction()
xprof_glibc_stub(dl 2)
xprof_glibc_stub(pthread 0)

add_library(xprof_newer_symbols OBJECT newer_symbols.cpp)
add_library(xprof_program_start OBJECT program_start.cpp)

function(xprof_link_for_old_glibc target)
  # The C++ library, which is linked later, needs the stubs too.
  target_link_libraries(${target} PRIVATE xprof_newer_symbols -Wl,--push-state,--no-as-needed xprof_dl_stub
                        xprof_pthread_stub -Wl,--pop-state)
  set_target_properties(${target} PROPERTIES SKIP_BUILD_RPATH ON)  # It would lead to the stubs.
  get_target_property(kind ${target} TYPE)
  if(kind STREQUAL EXECUTABLE)
    target_link_libraries(${target} PRIVATE xprof_program_start -Wl,--wrap=__libc_start_main)
  endif()
endfunction()
