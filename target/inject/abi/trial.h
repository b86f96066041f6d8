// Trial builds. Some kernel compilers fail, crash or hang when they are asked for line tables. So the tracer
// first has the agent try each such build in the probe program, where that does the app no harm.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "target/format/fields.h"

namespace xprof {

// In the app's environment. It replaces the usual time limit of a trial.
constexpr const char* kTrialLimitVariable = "XPROF_TRIAL_SECONDS";

// A header that the app passes to clCompileProgram.
struct KernelHeader {
  std::string name;
  std::string source;
  XPROF_FIELDS(name, source)
};

// Goes from the tracer to the agent, and on to the probe program's stdin. The reply is a TrialOutcome.
struct TrialRequest {
  static constexpr uint32_t kType = 69;
  std::string loader;  // The path or name of the app's OpenCL loader.
  std::string device;  // See RuntimeAndDeviceName().
  std::string source;
  std::string options;
  std::string working_dir;
  std::vector<std::string> environment;
  uint32_t limit_seconds = 0;
  bool only_compiles = false;  // As clCompileProgram does.
  std::vector<KernelHeader> headers;
  std::string link_options;  // If there are any, what has only been compiled is then linked with them.
  bool is_spirv = false;     // That is then what `source` holds.
  XPROF_FIELDS(loader, device, source, options, working_dir, environment, limit_seconds, only_compiles,
               headers, link_options, is_spirv)
};

enum class TrialOutcome : uint8_t {
  kNotTried,  // The probe program did not start, or did not find the device. The app's build goes ahead.
  kBuilds,
  kFails,
  kCrashes,
  kHangs,  // It reached its time limit.
};

// The bytes that the agent reads from the probe program's stdout as a trial goes on.
enum class TrialProgress : char {
  kStarted = 'S',  // The compiler is about to be called, so a crash from here on is the compiler's.
  kBuilt = 'B',
  kFailed = 'F',
  kOutOfTime = 'T',  // Written by the process that supervises the probe program.
};

}  // namespace xprof
