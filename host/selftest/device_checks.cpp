#include "host/selftest/device_checks.h"

#include <fmt/format.h>

#include <cmath>

#include "host/query/device_tasks.h"
#include "target/base/text.h"
#include "target/inject/abi/trace.h"

namespace xprof {
namespace {

// What the probe says of one device.
enum ProbeField : uint8_t { kPrefix, kApi, kDevice, kKernel, kLaunches, kTotalNs, kKind, kFieldCount };

StageResult CheckLines(const Profile& profile, const std::string& kernel, const std::string& detail) {
  size_t named = 0;
  size_t with_lines = 0;
  for (const Sample& sample : profile.samples) {
    const Site& site = profile.InnermostSite(sample);
    if (!profile.IsSampled(sample) || profile.functions[site.function].symbol->name != kernel) continue;
    ++named;
    with_lines += site.line != 0 && !profile.files[site.file]->text.empty() ? 1 : 0;
  }
  if (named == 0)
    return {Verdict::kWarn, detail + "; no CPU sample bears the kernel's name",
            "use PoCL or Intel's CPU runtime for profiles inside kernels"};
  if (2 * with_lines < named)
    return {Verdict::kWarn, detail + "; the kernel has no source lines",
            "use PoCL 4.0 or later, or -knob kernel-optimization=off"};
  return {Verdict::kOk, fmt::format("{}; {} of {} samples have source lines", detail, with_lines, named)};
}

StageResult CheckDevice(const Profile& profile, const std::vector<std::string>& said) {
  const double own_ns = std::strtod(said[kTotalNs].c_str(), nullptr);
  if (own_ns == 0)
    return {Verdict::kWarn, said[kDevice] + " cannot run a kernel and time it",
            "check the runtime with its vendor's tools, such as clinfo"};
  const TracedMetrics metrics(profile);
  TaskTotals totals;
  for (size_t index = 0; index < profile.samples.size(); ++index) {
    if (profile.LabelOf(profile.samples[index].labels, kTaskLabel) == said[kKernel])
      metrics.Add(profile, profile.samples[index], index, totals);
  }
  const auto traced_ns = static_cast<double>(totals.device_ns);
  const std::string detail =
      fmt::format("{}: {} of {} launches traced, with {:.3f} of {:.3f} ms", said[kDevice],
                  totals.durations_ns.size(), said[kLaunches], traced_ns / 1e6, own_ns / 1e6);
  if (std::to_string(totals.durations_ns.size()) != said[kLaunches] ||
      std::abs(traced_ns - own_ns) > own_ns / 100) {
    return {Verdict::kFail, detail,
            "update the loader; for Level Zero, install libze_tracing_layer.so beside it"};
  }
  return said[kKind] == "cpu" ? CheckLines(profile, said[kKernel], detail)
                              : StageResult{Verdict::kOk, detail};
}

}  // namespace

void CheckDevices(const Profile& profile, const StageSink& sink) {
  const ExitRecord* exit = profile.Exit();
  for (const std::string api : {"opencl", "level-zero"}) {
    bool has_device = false;
    for (const NoteRecord& note : profile.streams.at(0).notes) {
      const std::vector<std::string> said = Split(note.text, '\t');
      if (!note.text.starts_with(kProbeNotePrefix) || said.size() != kFieldCount || said[kApi] != api)
        continue;
      has_device = true;
      sink(api, CheckDevice(profile, said));
    }
    if (exit == nullptr || exit->code != 0) {
      sink(api, {Verdict::kWarn, "the test program crashed in a device runtime",
                 "check the runtimes with their vendors' tools, such as clinfo"});
    } else if (!has_device) {
      sink(api, {Verdict::kOk, "no loader or no device here; only apps that use this API need one"});
    }
  }
}

}  // namespace xprof
