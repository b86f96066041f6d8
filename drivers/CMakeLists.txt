foreach(folder source files perf_format perf_event waits tracee deep_stacks perf ptrace thread_events call_counts user)
  xprof_library(drivers/${folder})
endforeach()
