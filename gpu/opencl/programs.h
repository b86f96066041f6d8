// Follows the app's OpenCL programs, names their sources, and hides our changes to them from the app.
#pragma once

#include <CL/cl_icd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "gpu/common/site_labels.h"
#include "gpu/opencl/program_text.h"

namespace xprof::tracer {

enum class ProgramOrigin : uint8_t {
  kSource,
  kBinary,  // Or an intermediate language. Its line tables are as they are.
  kLink,    // clLinkProgram has made it of others.
};

// It has no lock. Only a build changes it, and OpenCL forbids two builds of one program at a time.
struct OpenClProgram {
  ProgramOrigin origin = ProgramOrigin::kSource;
  std::string hash;
  std::optional<LineDirective> directive;  // For a source that may be built with line tables.
  std::string apps_options;                // Of its last build.
  std::string added_options;               // What we added to those, with a space in front.
};

// Null for a program that the tracer has not seen made.
std::shared_ptr<OpenClProgram> FindProgram(cl_program handle);
void RememberProgram(cl_program handle, OpenClProgram program);

KernelBuild BuildOfProgram(cl_program handle);

}  // namespace xprof::tracer
