// Records the objects that a JIT compiler lists for debuggers, such as the kernels of an OpenCL runtime for
// CPUs.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "target/inject/abi/trace.h"
#include "target/record/jit_sink.h"

namespace xprof {

// It reads them from outside, which cannot harm the app, whatever the app's other threads do to the list. It
// belongs to the tracer server's thread.
class JitObjects {
 public:
  explicit JitObjects(JitSink& sink) : sink_(sink) {}

  // Records the objects that were not in the list at the process's last scan.
  void Scan(pid_t pid, const JitNotice& notice);

 private:
  uint64_t DescriptorIn(const std::string& library);

  JitSink& sink_;
  std::map<std::string, uint64_t> descriptors_;    // ELF addresses by library; zero when it has none.
  std::map<pid_t, std::set<std::string>> listed_;  // The hashes of the objects at the last scan.
};

}  // namespace xprof
