#include "target/base/failure.h"

#include <sys/resource.h>
#include <sys/utsname.h>

#include <system_error>

namespace xprof {

bool IsOutOfTasks(const std::exception& error) {
  const auto* system_error = dynamic_cast<const std::system_error*>(&error);
  return system_error != nullptr && system_error->code() == std::errc::resource_unavailable_try_again;
}

Problem OutOfTasks() {
  rlimit limit{};
  getrlimit(RLIMIT_NPROC, &limit);
  utsname machine{};
  uname(&machine);
  const std::string value = limit.rlim_cur == RLIM_INFINITY ? "unlimited" : std::to_string(limit.rlim_cur);
  return {"cannot start another thread or process on " + std::string(machine.nodename) +
              ", where 'ulimit -u' is " + value,
          "xprof needs some 20 beside the user's others: raise 'ulimit -u' there; if that is ample, raise "
          "the cgroup's pids.max or 'ulimit -v'"};
}

Problem ExplainException(const std::exception& error) {
  if (IsOutOfTasks(error)) return OutOfTasks();
  return {std::string("the agent failed: ") + error.what(), "check the target's memory and 'ulimit -a'"};
}

}  // namespace xprof
