// The jobs of the probe program. Each exists only if the program was built with the headers of its API.
#pragma once

#include <cstdint>
#include <string>

namespace xprof::tracer {

// Reads a TrialRequest from stdin, and writes its TrialProgress to stdout. Returns the exit status.
int RunTrial();

// Each runs a kernel on every device, under the tracer, and tells the agent what it has measured itself.
void TestOpenClDevices();
void TestLevelZeroDevices();

// How many times each device runs the self-test's kernel.
constexpr int kSelfTestLaunches = 5;

struct DeviceMeasurement {
  std::string api;  // The name of the self-test's stage.
  std::string device;
  std::string kernel;     // A name that no other device's kernel has.
  uint64_t total_ns = 0;  // The device time of all launches. Zero if the kernel did not run.
  bool is_cpu = false;
};

// Sends a note, which host/selftest reads and compares with what the tracer has recorded.
void ReportMeasurement(const DeviceMeasurement& measurement);

}  // namespace xprof::tracer
