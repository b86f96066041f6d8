#include "host/report/function_hits.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "host/base/choices.h"
#include "host/model/arithmetic.h"
#include "host/query/inclusive.h"
#include "host/report/source_text.h"

namespace xprof {
namespace {

class HitCounter {
 public:
  HitCounter(const Profile& profile, const ReportOptions& options)
      : profile_(profile),
        query_(options.query),
        functions_(profile.FunctionsNamed(options.source_function)) {}

  FunctionHits Count() {
    for (const Sample& sample : profile_.samples) {
      if (profile_.metrics[sample.metric].HasInstructions()) AddSelf(sample);
    }
    if (profile_.metrics[query_.metric].HasInstructions()) AddTotals();
    return std::move(hits_);
  }

 private:
  // The frame's sites from the function inwards. Empty if the frame is not in it.
  std::span<const Site> SitesInFunction(uint32_t frame) const {
    const std::span<const Site> sites = VisibleSites(profile_, query_, frame);
    const auto is_function = [&](const Site& site) { return functions_.contains(site.function); };
    return {std::ranges::find_if(sites, is_function), sites.end()};
  }

  Hit& HitOfLine(const Site& site) { return hits_.by_file[site.file][site.line]; }
  Hit& HitOfFrame(uint32_t frame) {
    return hits_.by_image[profile_.frames[frame].image][profile_.frames[frame].address];
  }

  void AddSelf(const Sample& sample) {
    const uint32_t frame = profile_.charged_frames[sample.stack];
    const std::span<const Site> sites = SitesInFunction(frame);
    if (sites.empty()) return;
    for (Hit* hit : {&HitOfLine(sites.back()), &HitOfFrame(frame)}) {
      hit->self.resize(profile_.metrics.size());
      hit->self[sample.metric] += sample.weight;
    }
  }

  void AddTotals() {
    std::map<Hit*, uint32_t> key_of_hit;
    const auto key_of = [&](Hit& hit) {
      return key_of_hit.try_emplace(&hit, NextIndex(key_of_hit)).first->second;
    };
    const auto add_keys = [&](uint32_t frame, std::vector<uint32_t>& keys) {
      const std::span<const Site> sites = SitesInFunction(frame);
      for (const Site& site : sites) keys.push_back(key_of(HitOfLine(site)));
      if (!sites.empty()) keys.push_back(key_of(HitOfFrame(frame)));
    };
    const std::vector<uint64_t> totals = InclusiveWeights(profile_, query_, add_keys);
    for (const auto& [hit, key] : key_of_hit) hit->total = totals[key];
  }

  const Profile& profile_;
  const Query& query_;
  const std::set<uint32_t> functions_;
  FunctionHits hits_;
};

}  // namespace

FunctionHits CountHits(const Profile& profile, const ReportOptions& options) {
  return HitCounter(profile, options).Count();
}

void RefuseFunctionWithoutHits(const Profile& profile, const ReportOptions& options) {
  const std::string& name = options.source_function;
  const std::set<uint32_t> functions = profile.FunctionsNamed(name);
  if (functions.empty()) {
    const std::string nearest = Nearest(name, profile.FunctionNames());
    throw Error(
        fmt::format("no sampled function is named '{}'", name),
        nearest.empty() ? "take a name from -report hotspots" : fmt::format("did you mean '{}'?", nearest));
  }

  const auto is_on_device = [&](uint32_t function) {
    return profile.images[profile.functions[function].image].record.path == kDeviceModuleName;
  };
  if (std::ranges::all_of(functions, is_on_device)) {
    throw Error(fmt::format("the kernel '{}' has times, but no samples", name),
                "on an Intel GPU, collect with -knob source-analysis=stall-sampling, and read the summary");
  }
  throw Error(fmt::format("no sample was taken in '{}' or in what it calls", name),
              "take a name from -report top-down, with the same filters");
}

std::vector<uint32_t> LinesToList(const HitsByLine& hits) {
  constexpr uint32_t kMaxDistance = 12;
  std::vector<uint32_t> lines;
  uint32_t previous = SourceText::kNoLine;
  for (const auto& [line, hit] : hits) {
    if (previous != SourceText::kNoLine && line - previous <= kMaxDistance) {
      for (uint32_t cold = previous + 1; cold < line; ++cold) lines.push_back(cold);
    }
    lines.push_back(line);
    previous = line;
  }
  return lines;
}

}  // namespace xprof
