#include "host/export/pprof.h"

#include <algorithm>
#include <protozero/pbf_builder.hpp>
#include <unordered_map>

#include "host/base/escape.h"
#include "host/diagnosis/diagnosis.h"
#include "host/export/gzip_writer.h"
#include "host/export/pprof_fields.h"
#include "host/report/arrange.h"

namespace xprof {
namespace {

using protozero::pbf_builder;

// pprof reserves the id zero.
uint64_t PprofId(size_t index) { return index + 1; }

const char* PprofUnit(Unit unit) {
  if (unit == Unit::kNanoseconds) return "nanoseconds";
  return unit == Unit::kBytes ? "bytes" : "count";
}

// The fields of a protocol buffer may come in any order, so this writes each string into the table when it
// is first used, and compresses the samples as it goes. A nested message ends with its builder's scope.
class PprofWriter {
 public:
  PprofWriter(const Profile& profile, const Query& query, Output& out)
      : profile_(profile), query_(query), out_(out), gzip_(out) {
    // The table must start with the empty string.
    StringIndex("");
  }

  void Write() {
    constexpr size_t kBatchBytes = 1 << 20;
    AddSampleTypes();
    for (const Sample& sample : profile_.samples) {
      if (profile_.metrics[sample.metric].HasColumn()) AddSample(sample);
      if (pending_.size() < kBatchBytes) continue;
      gzip_.Write(pending_);
      pending_.clear();
      if (!out_.HasReader()) return;
    }

    AddMappings();
    AddFunctions();
    for (uint32_t frame = 0; frame < profile_.frames.size(); ++frame) AddLocation(frame);
    AddFactsOfRun();
    gzip_.WriteLast(pending_);
  }

 private:
  struct LabelStrings {
    uint64_t key;
    uint64_t value;
  };

  // It may add a field to the profile, so it must not be called while a nested message is open.
  uint64_t StringIndex(const std::string& text) {
    const auto [entry, is_new] = strings_.try_emplace(text, strings_.size());
    if (is_new) top_.add_string(pprof::Profile::kStringTable, Printable(text));
    return entry->second;
  }

  void AddValueType(pprof::Profile field, uint64_t name, uint64_t unit) {
    pbf_builder<pprof::ValueType> message(top_, field);
    message.add_uint64(pprof::ValueType::kType, name);
    message.add_uint64(pprof::ValueType::kUnit, unit);
  }

  void AddSampleTypes() {
    for (size_t index = 0; index < profile_.metrics.size(); ++index) {
      const MetricInfo& metric = profile_.metrics[index];
      if (!metric.HasColumn()) continue;
      written_metrics_.push_back(index);

      // Readers know CPU time by this name.
      const uint64_t name = StringIndex(metric.role == MetricRole::kCpuTime ? "cpu" : metric.name);
      const uint64_t unit = StringIndex(PprofUnit(metric.unit));
      AddValueType(pprof::Profile::kSampleType, name, unit);
      if (index != query_.metric) continue;

      AddValueType(pprof::Profile::kPeriodType, name, unit);
      top_.add_uint64(pprof::Profile::kPeriod, metric.period);
      top_.add_uint64(pprof::Profile::kDefaultSampleType, name);
    }
  }

  std::vector<LabelStrings> LabelsOf(const ThreadInfo& thread) {
    std::vector<LabelStrings> labels;
    const auto add = [&](const char* key, const std::string& value) {
      labels.push_back({.key = StringIndex(key), .value = StringIndex(value)});
    };
    add("thread", thread.record.name);
    add("tid", std::to_string(thread.record.tid));
    const int64_t rank = profile_.RankOf(thread);
    if (rank >= 0) add("rank", std::to_string(rank));
    return labels;
  }

  void AddSample(const Sample& sample) {
    std::vector<uint64_t> locations;  // Innermost first.
    for (uint32_t stack = sample.stack; stack != kRootStack; stack = profile_.stacks[stack].parent) {
      locations.push_back(PprofId(profile_.stacks[stack].frame));
    }
    std::vector<uint64_t> values(written_metrics_.size());
    const auto sample_type = std::ranges::find(written_metrics_, sample.metric) - written_metrics_.begin();
    values[sample_type] = sample.weight;
    const std::vector<LabelStrings> labels = LabelsOf(profile_.threads[sample.thread]);

    pbf_builder<pprof::Sample> message(top_, pprof::Profile::kSample);
    message.add_packed_uint64(pprof::Sample::kLocationId, locations.begin(), locations.end());
    message.add_packed_uint64(pprof::Sample::kValue, values.begin(), values.end());
    for (const LabelStrings& strings : labels) {
      pbf_builder<pprof::Label> label_message(message, pprof::Sample::kLabel);
      label_message.add_uint64(pprof::Label::kKey, strings.key);
      label_message.add_uint64(pprof::Label::kStr, strings.value);
    }
  }

  void AddMappings() {
    // Readers take the first mapping for the program.
    std::vector<uint32_t> images = AllItems(profile_.images.size());
    std::stable_partition(images.begin(), images.end(), [this](uint32_t index) {
      const ImageRecord& image = profile_.images[index].record;
      return image.kind == ImageKind::kFile && !IsSystemCode(image);
    });
    for (const uint32_t index : images) AddMapping(index);
  }

  void AddMapping(uint32_t index) {
    const ImageRecord& image = profile_.images[index].record;
    const uint64_t path = StringIndex(image.path);
    const uint64_t identity = StringIndex(image.identity);

    pbf_builder<pprof::Mapping> message(top_, pprof::Profile::kMapping);
    message.add_uint64(pprof::Mapping::kId, PprofId(index));
    // Locations have ELF addresses, so each mapping starts at zero and covers everything.
    message.add_uint64(pprof::Mapping::kMemoryStart, 0);
    message.add_uint64(pprof::Mapping::kMemoryLimit, UINT64_MAX);
    message.add_uint64(pprof::Mapping::kFileOffset, 0);
    message.add_uint64(pprof::Mapping::kFilename, path);
    message.add_uint64(pprof::Mapping::kBuildId, identity);
    // These keep readers from looking for the binary to resolve it again.
    for (const pprof::Mapping flag : {pprof::Mapping::kHasFunctions, pprof::Mapping::kHasFilenames,
                                      pprof::Mapping::kHasLineNumbers, pprof::Mapping::kHasInlineFrames}) {
      message.add_bool(flag, /*value=*/true);
    }
  }

  void AddFunctions() {
    for (size_t index = 0; index < profile_.functions.size(); ++index) {
      const FunctionInfo& function = profile_.functions[index];
      const uint64_t name = StringIndex(function.symbol->name);
      const uint64_t linkage_name = StringIndex(function.symbol->linkage_name);
      const uint64_t path = StringIndex(profile_.files[function.file]->path);

      pbf_builder<pprof::Function> message(top_, pprof::Profile::kFunction);
      message.add_uint64(pprof::Function::kId, PprofId(index));
      message.add_uint64(pprof::Function::kName, name);
      message.add_uint64(pprof::Function::kSystemName, linkage_name);
      message.add_uint64(pprof::Function::kFilename, path);
    }
  }

  void AddLocation(uint32_t frame) {
    pbf_builder<pprof::Location> message(top_, pprof::Profile::kLocation);
    message.add_uint64(pprof::Location::kId, PprofId(frame));
    message.add_uint64(pprof::Location::kMappingId, PprofId(profile_.frames[frame].image));
    message.add_uint64(pprof::Location::kAddress, profile_.frames[frame].address);

    // pprof wants the innermost of the inlined functions first.
    const std::span<const Site> sites = VisibleSites(profile_, query_, frame);
    for (auto site = sites.rbegin(); site != sites.rend(); ++site) {
      pbf_builder<pprof::Line> line(message, pprof::Location::kLine);
      line.add_uint64(pprof::Line::kFunctionId, PprofId(site->function));
      line.add_uint64(pprof::Line::kLine, site->line);
    }
  }

  void AddFactsOfRun() {
    for (const NoteRecord& finding : Diagnose(profile_)) {
      const uint64_t text = StringIndex(finding.text);
      top_.add_uint64(pprof::Profile::kComment, text);
    }
    top_.add_uint64(pprof::Profile::kTimeNanos, profile_.StartUnixNs());
    top_.add_uint64(pprof::Profile::kDurationNanos, profile_.ElapsedNs());
  }

  const Profile& profile_;
  const Query& query_;
  const Output& out_;
  GzipWriter gzip_;
  std::string pending_;  // Encoded, and not yet compressed.
  pbf_builder<pprof::Profile> top_{pending_};
  std::unordered_map<std::string, uint64_t> strings_;
  std::vector<size_t> written_metrics_;  // One for each sample type.
};

}  // namespace

void WritePprof(const Profile& profile, const ReportOptions& options, Output& out) {
  PprofWriter(profile, options.query, out).Write();
}

}  // namespace xprof
