// What the probe program's trial builds and its self-test both need of OpenCL.
#pragma once

#include <CL/cl_icd.h>

#include <string>
#include <vector>

namespace xprof::tracer {

// The program ends soon, so nothing that this makes is released. Each handle is null on failure.
class OpenClRuntime {
 public:
  // `loader` is a path or a name for dlopen. If that fails, there are no devices.
  explicit OpenClRuntime(const std::string& loader);

  const cl_icd_dispatch& api() const { return api_; }
  // Those of all platforms.
  const std::vector<cl_device_id>& devices() const { return devices_; }

  cl_context CreateContext(cl_device_id device) const;
  cl_program CreateProgram(cl_context context, const std::string& source) const;
  cl_program BuildProgram(cl_program program, const std::string& options) const;

 private:
  cl_icd_dispatch api_{};
  std::vector<cl_device_id> devices_;
};

}  // namespace xprof::tracer
