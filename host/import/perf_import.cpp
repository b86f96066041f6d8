#include "host/import/perf_import.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/import/off_cpu.h"
#include "host/import/perf_sample.h"
#include "host/import/recorded_files.h"
#include "host/result/chunk_file.h"
#include "target/base/text.h"
#include "target/record/recorder.h"
#include "target/record/time_sorter.h"

namespace xprof {
namespace {

class FileOutput final : public ChunkOutput {
 public:
  explicit FileOutput(const fs::path& path) : file(path) {}
  size_t BacklogBytes() const override { return 0; }
  void Put(std::string chunk) override { file.Write(CompressChunk(chunk)); }

  AtomicFile file;
};

// Old pipes, and files that are cut, have no names.
std::string NameOf(const RecordedEvent& event) {
  constexpr const char* kHardware[] = {"cycles",       "instructions", "cache-references",
                                       "cache-misses", "branches",     "branch-misses"};
  constexpr const char* kSoftware[] = {"cpu-clock", "task-clock", "page-faults", "context-switches",
                                       "cpu-migrations"};
  const perf::Attr& attr = event.attr;
  if (!event.name.empty()) return event.name;
  if (attr.type == perf::kTypeHardware && attr.config < std::size(kHardware)) return kHardware[attr.config];
  if (attr.type == perf::kTypeSoftware && attr.config < std::size(kSoftware)) return kSoftware[attr.config];
  return fmt::format("event-{}-{:#x}", attr.type, attr.config);
}

UnwindTarget UnwindTargetFor(const std::string& architecture) {
  return architecture == "aarch64" ? UnwindTarget{Architecture::kAarch64, (uint64_t{1} << 48) - 1}
                                   : UnwindTarget{Architecture::kX86_64};
}

class Importer {
 public:
  Importer(const PerfFile& recording, ImageStore& store, const fs::path& path)
      : recording_(recording),
        off_cpu_sums_(recording),
        files_(recording, store),
        output_(path),
        recorder_(UnwindTargetFor(recording.machine.architecture), files_, output_) {}

  void Run() {
    constexpr size_t kMostHeldBytes = 256 << 20;
    DeclareMetrics();
    TimeSorter<Held> sorter;
    size_t held_bytes = 0;
    const auto end_round = [&] {
      sorter.EndPass([this](const Held& record) { Deliver(record); });
      held_bytes = 0;
    };
    const bool is_whole = recording_.ReadRecords([&](const perf::RecordHeader& header, ByteReader body) {
      if (header.type == PerfFile::kFinishedRound || held_bytes > kMostHeldBytes) end_round();
      if (header.type >= kFirstToolRecord) return;
      const uint64_t time_ns = TimeOfRecord(recording_, header, body);
      if (off_cpu_sums_.is_recorded() && IsMadeUpTime(time_ns)) return;
      held_bytes += body.remaining() + sizeof(Held);
      sorter.Add(time_ns, {header, time_ns, body.Rest()});
    });
    end_round();
    end_round();
    DeliverOffCpuSums(off_cpu_sums_.TakeRest());
    Finish(is_whole && !recording_.is_cut);
  }

 private:
  static constexpr uint32_t kFirstToolRecord = 64;
  static constexpr uint32_t kLostSamples = 13;
  struct Held {
    perf::RecordHeader header;
    uint64_t time_ns;
    std::string body;
  };
  struct Sums {
    MetricRecord metric;
    uint64_t total = 0;
    uint64_t count = 0;
  };

  void DeclareMetrics() {
    std::set<std::string> names;
    std::vector<MetricRecord> metrics;
    for (const RecordedEvent& event : recording_.events) {
      const bool is_software = event.attr.type == perf::kTypeSoftware;
      if (is_software && event.attr.config == perf::kDummy) continue;
      const bool is_clock = is_software && event.attr.config <= 1 && names.insert("CPU Time").second;
      MetricRecord metric{is_clock ? kCpuTimeMetric : static_cast<uint32_t>(metrics.size() + 1),
                          is_clock ? "CPU Time" : NameOf(event),
                          is_clock ? Unit::kNanoseconds : Unit::kEvents,
                          1,
                          MetricKind::kOrdinary,
                          !is_clock};
      if (!is_clock && !names.insert(metric.name).second) metric.name += fmt::format("#{}", metric.id);
      metrics.push_back(metric);
      sums_[&event].metric = metric;
    }
    StreamRecord stream = recording_.machine;
    stream.driver = "perf record";
    stream.samples_kernel = true;
    recorder_.Begin(stream, metrics, {kNoTime, 0});
  }

  void Deliver(const Held& record) {
    constexpr uint16_t kDataMapping = 1 << 13;
    constexpr uint16_t kMappingHasBuildId = 1 << 14;
    const perf::RecordHeader& header = record.header;
    ByteReader body(record.body);
    // An app that waits may have no sample near its start or its end.
    if (off_cpu_sums_.is_recorded() && record.time_ns != 0) ExtendRunTo(record.time_ns);
    if (header.type == perf::kRecordSample) return DeliverSample(record);
    if (header.type == perf::kRecordExit) {
      ByteReader in = body;
      in.Skip(2 * sizeof(uint32_t));  // The process and its parent.
      DeliverOffCpuSums(off_cpu_sums_.TakeOfThread(in.Fixed<uint32_t>()));
    }
    if (header.type == perf::kRecordThrottle) return recorder_.OnLoss(LossKind::kThrottled, 1);
    if (header.type == perf::kRecordLost) body.Skip(8);
    if (header.type == perf::kRecordLost || header.type == kLostSamples) {
      lost_[header.type] += body.Fixed<uint64_t>();
      return;
    }
    if (header.type == perf::kRecordMmap || header.type == perf::kRecordMmap2) {
      ByteReader in = body;
      in.Skip(24);
      const auto file_offset = in.Fixed<uint64_t>();
      const std::string id = in.Take(header.type == perf::kRecordMmap2 ? 32 : 0).Rest();
      const std::string path = in.CString();
      if (!id.empty() && (header.misc & kMappingHasBuildId) != 0)
        files_.AddBuildId(path, HexOf(id.substr(4, std::min<uint8_t>(id[0], 20))));
      if (path.starts_with("[kernel.kallsyms]"))
        files_.NoteKernelSymbol(path.substr(path.find(']') + 1), file_offset);
      if ((header.misc & kDataMapping) != 0 || (header.misc & perf::kMiscModeMask) == perf::kMiscKernel)
        return;
    }
    // A name that perf made up for a running process has no mark either.
    DeliverTaskRecord(header, body, record.time_ns, (header.misc & perf::kMiscCommExec) != 0, recorder_);
  }

  void ExtendRunTo(uint64_t time_ns) {
    first_ns_ = std::min(first_ns_, time_ns);
    last_ns_ = std::max(last_ns_, time_ns);
  }

  void DeliverOffCpuSums(std::vector<OffCpuSums::Sample> sums) {
    for (OffCpuSums::Sample& sum : sums) DeliverSample({sum.header, last_ns_, std::move(sum.body)});
  }

  void DeliverSample(const Held& record) {
    RecordedSample sample;
    if (!ParseRecordedSample(recording_, record.header, ByteReader(record.body), sample)) {
      ++unreadable_;
      return;
    }
    sample.raw.time_ns = record.time_ns;
    ExtendRunTo(record.time_ns);
    // The CPU keeps only the latest calls, and none from before the recording, so few entries prove nothing.
    if (sample.outermost_call != 0 &&
        recorder_.code().IsThreadEntry(record.time_ns, sample.raw.task, sample.outermost_call))
      sample.raw.chain_end = StackEnd::kComplete;
    if (sample.counts.empty()) return Record(sample.event, sample.raw);
    const bool is_per_thread = (sample.event->attr.flags & perf::kInherit) != 0;
    for (const auto& [id, count] : sample.counts) {
      sample.raw.weight =
          count - std::exchange(last_counts_[{id, is_per_thread ? sample.raw.task.tid : 0}], count);
      if (sample.raw.weight != 0 && sample.raw.weight <= count) Record(recording_.EventOf(id), sample.raw);
    }
  }

  void Record(const RecordedEvent* event, RawSample& raw) {
    const auto found = sums_.find(event);
    if (found == sums_.end()) return;
    raw.metric = found->second.metric.id;
    found->second.total += raw.weight;
    ++found->second.count;
    recorder_.OnSample(raw);
  }

  void Finish(bool is_whole) {
    // Newer versions of perf sum up at the end what they have reported on the way.
    recorder_.OnLoss(lost_[perf::kRecordLost] > 0 ? LossKind::kRingFull : LossKind::kNotTaken,
                     std::max(lost_[perf::kRecordLost], lost_[kLostSamples]));
    if (unreadable_ > 0)
      recorder_.OnNote(Severity::kWarning,
                       fmt::format("{} samples of the recording could not be read.", unreadable_));
    if (!is_whole)
      recorder_.OnNote(Severity::kWarning,
                       "The recording is truncated or damaged. All before that place was imported.");
    if (!files_.unverified().empty()) {
      std::vector<std::string> names(files_.unverified().begin(), files_.unverified().end());
      names.resize(std::min<size_t>(names.size(), 4));
      recorder_.OnNote(Severity::kNote,
                       "The recording has no build id for " + Join(names, ", ") +
                           (names.size() < files_.unverified().size() ? " and others" : "") +
                           ", so their names are right only if the files have not changed since.");
    }
    std::vector<TotalRecord> totals;
    for (auto& [event, sums] : sums_) {
      sums.metric.period = std::max<uint64_t>(sums.total / std::max<uint64_t>(sums.count, 1), 1);
      recorder_.AddMetric(sums.metric);
      totals.push_back({sums.metric.id, sums.total});
    }
    recorder_.CorrectStart(ClockRecord{std::min(first_ns_, last_ns_), 0});
    recorder_.Checkpoint({last_ns_, 0}, totals);
    if (is_whole && unreadable_ == 0) recorder_.End();
    output_.file.Commit();
  }

  const PerfFile& recording_;
  OffCpuSums off_cpu_sums_;
  RecordedFiles files_;
  FileOutput output_;
  Recorder recorder_;
  std::map<const RecordedEvent*, Sums> sums_;
  std::map<std::pair<uint64_t, uint32_t>, uint64_t> last_counts_;
  std::map<uint32_t, uint64_t> lost_;  // By type of record.
  uint64_t unreadable_ = 0;
  uint64_t first_ns_ = UINT64_MAX;
  uint64_t last_ns_ = 0;
};

}  // namespace

void ImportRecording(const PerfFile& recording, ImageStore& store, const fs::path& stream_path) {
  Importer(recording, store, stream_path).Run();
}

}  // namespace xprof
