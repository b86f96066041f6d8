// The probe program. It does with OpenCL and Level Zero what the agent cannot, since a static program can
// load no runtime.
//
//   xprof-probe trial       tries a kernel's build for the agent
//   xprof-probe self-test   runs a kernel on every device
//   xprof-probe             does nothing; the agent only wants to know whether it can be loaded
#include <string>

#include "gpu/probe/probe.h"

int main(int argc, char** argv) {
  [[gnu::unused]] const std::string job = argc == 2 ? argv[1] : "";
#ifdef XPROF_HAS_OPENCL
  if (job == "trial") return xprof::tracer::RunTrial();
  if (job == "self-test") xprof::tracer::TestOpenClDevices();
#endif
#ifdef XPROF_HAS_LEVEL_ZERO
  if (job == "self-test") xprof::tracer::TestLevelZeroDevices();
#endif
  return 0;
}
