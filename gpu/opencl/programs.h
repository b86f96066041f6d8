// Follows the app's OpenCL programs, names their sources, and hides our changes to them from the app.
#pragma once

#include <CL/cl_icd.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "gpu/common/site_labels.h"
#include "gpu/opencl/program_text.h"
#include "gpu/sampling/gpu_meters.h"

namespace xprof::tracer {

enum class ProgramOrigin : uint8_t {
  kSource,
  kBinary,  // Its line tables are as they are, like those of the next.
  kSpirv,
  kLink,  // clLinkProgram has made it of others.
};

// It has no lock. Only a build changes it, and OpenCL forbids two builds of one program at a time.
struct OpenClProgram {
  ProgramOrigin origin = ProgramOrigin::kSource;
  std::string hash;
  std::optional<LineDirective> directive;  // For a source that may be built with line tables.
  std::string apps_options;                // Of its last build.
  std::string added_options;               // What we added to those, with a space in front.
  std::string link_options;                // What a link must be given to keep the line tables that we added.
  bool came_with_lines = false;            // For a binary or SPIR-V.
  // For each GPU that has sampled its last build. The lock in gpu_code.cpp guards this.
  std::map<cl_device_id, std::shared_ptr<ModuleCode>> code_by_device;
};

// Null for a program that the tracer has not seen made.
std::shared_ptr<OpenClProgram> FindProgram(cl_program handle);
void RememberProgram(cl_program handle, OpenClProgram program);
void RememberSpirv(cl_program handle, const void* code, size_t size);

KernelBuild BuildOfProgram(cl_program handle);

}  // namespace xprof::tracer
