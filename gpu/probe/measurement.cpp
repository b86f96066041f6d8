#include <string>
#include <vector>

#include "gpu/probe/probe.h"
#include "target/base/text.h"
#include "target/inject/client/agent_link.h"

namespace xprof::tracer {

void ReportMeasurement(const DeviceMeasurement& measurement) {
  const std::vector<std::string> fields = {measurement.api,
                                           measurement.device,
                                           measurement.kernel,
                                           std::to_string(kSelfTestLaunches),
                                           std::to_string(measurement.total_ns),
                                           measurement.is_cpu ? "cpu" : "other"};
  SendNote(Severity::kNote, kProbeNotePrefix + Join(fields, "\t"));
}

}  // namespace xprof::tracer
