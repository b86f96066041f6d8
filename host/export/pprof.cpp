// The profile.proto of github.com/google/pprof, gzipped.
#include <zlib.h>

#include <algorithm>
#include <protozero/pbf_writer.hpp>
#include <unordered_map>

#include "host/base/escape.h"
#include "host/base/handle.h"
#include "host/diagnosis/diagnosis.h"
#include "host/report/report.h"

namespace xprof {
namespace {

using protozero::pbf_writer;

enum Field : uint8_t {
  kSampleType = 1,
  kSample,
  kMapping,
  kLocation,
  kFunction,
  kString,
  kTime = 9,
  kDuration,
  kPeriodType,
  kPeriod,
  kComment,
  kDefaultType
};

// Fields 1, 2, 3 and so on. Zero is every field's default.
void AddNumbers(pbf_writer& message, std::initializer_list<uint64_t> values) {
  protozero::pbf_tag_type field = 1;
  for (const uint64_t value : values) message.add_uint64(field++, value);
}

void AddMessage(pbf_writer& parent, protozero::pbf_tag_type field, std::initializer_list<uint64_t> values) {
  pbf_writer message(parent, field);
  AddNumbers(message, values);
}

class Pprof {
 public:
  Pprof(const Profile& profile, const Query& query, Output& out)
      : profile_(profile), query_(query), out_(out) {
    constexpr int kGzipWindow = 15 + 16;
    if (deflateInit2(&gzip_, Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, 8, Z_DEFAULT_STRATEGY) != Z_OK)
      throw std::bad_alloc();
    IndexOf("");
  }

  void Write() {
    const Handle<z_stream, deflateEnd> owner(&gzip_);
    AddTypes();
    for (const Sample& sample : profile_.samples) AddSample(sample);
    AddCode();
    for (const NoteRecord& finding : Diagnose(profile_)) Top().add_uint64(kComment, IndexOf(finding.text));
    Top().add_uint64(kTime, profile_.streams.empty() ? 0 : profile_.streams[0].start.unix_ns);
    Top().add_uint64(kDuration, profile_.ElapsedNs());
    Compress(Z_FINISH);
  }

 private:
  pbf_writer Top() { return pbf_writer(pending_); }

  // The strings may stand anywhere, as long as they are in order. So this is not for use inside a message.
  uint64_t IndexOf(const std::string& text) {
    const auto [entry, is_new] = strings_.try_emplace(text, strings_.size());
    if (is_new) Top().add_string(kString, Printable(text));
    return entry->second;
  }

  void Add(Field field, std::initializer_list<uint64_t> values) {
    pbf_writer top = Top();
    AddMessage(top, field, values);
  }

  void AddTypes() {
    constexpr const char* kUnits[] = {"nanoseconds", "count", "bytes"};
    for (size_t index = 0; index < profile_.metrics.size(); ++index) {
      const MetricInfo& metric = profile_.metrics[index];
      if (!metric.HasColumn()) continue;
      columns_.push_back(index);
      const uint64_t name = IndexOf(&metric == profile_.CpuTime() ? "cpu" : metric.name);
      const uint64_t unit = IndexOf(kUnits[static_cast<size_t>(metric.unit) % std::size(kUnits)]);
      Add(kSampleType, {name, unit});
      if (index != query_.metric) continue;
      Add(kPeriodType, {name, unit});
      Top().add_uint64(kPeriod, metric.period);
      Top().add_uint64(kDefaultType, name);
    }
  }

  void AddSample(const Sample& sample) {
    constexpr size_t kBatchBytes = 1 << 20;
    if (!profile_.metrics[sample.metric].HasColumn()) return;
    std::vector<uint64_t> locations;
    for (uint32_t stack = sample.stack; stack != kRootStack; stack = profile_.stacks[stack].parent)
      locations.push_back(profile_.stacks[stack].frame + 1);
    std::vector<uint64_t> values(columns_.size());
    values[std::ranges::find(columns_, sample.metric) - columns_.begin()] = sample.weight;
    const ThreadInfo& thread = profile_.threads[sample.thread];
    std::vector<std::pair<uint64_t, uint64_t>> labels = {
        {IndexOf("thread"), IndexOf(thread.record.name)},
        {IndexOf("tid"), IndexOf(std::to_string(thread.record.tid))}};
    if (const int64_t rank = profile_.RankOf(thread); rank >= 0)
      labels.emplace_back(IndexOf("rank"), IndexOf(std::to_string(rank)));
    {
      pbf_writer top = Top();
      pbf_writer message(top, kSample);
      message.add_packed_uint64(1, locations.begin(), locations.end());
      message.add_packed_uint64(2, values.begin(), values.end());
      for (const auto& [key, value] : labels) AddMessage(message, 3, {key, value});
    }
    if (pending_.size() >= kBatchBytes) Compress(Z_NO_FLUSH);
  }

  // An id is the profile's index plus one.
  void AddCode() {
    // Readers take the first mapping for the program.
    std::vector<uint32_t> images;
    while (images.size() < profile_.images.size()) images.push_back(static_cast<uint32_t>(images.size()));
    std::stable_partition(images.begin(), images.end(), [&](uint32_t index) {
      return profile_.images[index].record.kind == ImageKind::kFile &&
             !IsSystemCode(profile_.images[index].record);
    });
    for (const uint32_t index : images) {
      const ImageRecord& image = profile_.images[index].record;
      Add(kMapping, {index + 1, 0, UINT64_MAX, 0, IndexOf(image.path), IndexOf(image.identity), 1, 1, 1, 1});
    }
    for (size_t index = 0; index < profile_.functions.size(); ++index) {
      const FunctionInfo& function = profile_.functions[index];
      Add(kFunction, {index + 1, IndexOf(function.symbol->name), IndexOf(function.symbol->linkage_name),
                      IndexOf(profile_.files[function.file]->path)});
    }
    for (uint32_t index = 0; index < profile_.frames.size(); ++index) {
      pbf_writer top = Top();
      pbf_writer location(top, kLocation);
      AddNumbers(location, {index + 1, profile_.frames[index].image + 1, profile_.frames[index].address});
      const std::span<const Site> sites = VisibleSites(profile_, query_, index);
      for (auto site = sites.rbegin(); site != sites.rend(); ++site)
        AddMessage(location, 4, {site->function + 1, site->line});
    }
  }

  void Compress(int mode) {
    gzip_.next_in = reinterpret_cast<Bytef*>(pending_.data());
    gzip_.avail_in = static_cast<uInt>(pending_.size());
    do {
      char block[64 << 10];
      gzip_.next_out = reinterpret_cast<Bytef*>(block);
      gzip_.avail_out = sizeof block;
      deflate(&gzip_, mode);
      out_.Write({block, sizeof block - gzip_.avail_out});
    } while (gzip_.avail_out == 0);
    pending_.clear();
  }

  const Profile& profile_;
  const Query& query_;
  Output& out_;
  z_stream gzip_{};
  std::string pending_;
  std::unordered_map<std::string, uint64_t> strings_;
  std::vector<size_t> columns_;
};

}  // namespace

void WritePprof(const Profile& profile, const ReportOptions& options, Output& out) {
  Pprof(profile, options.query, out).Write();
}

}  // namespace xprof
