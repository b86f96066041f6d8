// A result in memory. Everything refers to everything else by index, and a stack's parent always has a lower
// index than the stack, so no walk needs recursion.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "host/result/chunk_file.h"
#include "host/result/image_symbols.h"
#include "host/result/result_dir.h"
#include "target/base/tree_index.h"
#include "target/format/records.h"

namespace xprof {

struct StreamInfo {
  StreamRecord description;
  ClockRecord start;
  ClockRecord end;
  std::optional<ExitRecord> exit;
  std::array<uint64_t, kLossKindCount> losses{};
  std::vector<NoteRecord> notes;
  std::vector<GapRecord> gaps;
  ChunkDamage damage;
  uint64_t malformed_records = 0;
  bool has_end = false;
  std::vector<PauseRecord> pauses;
  uint64_t escaped_ns = 0;  // CPU time of the app's processes that the sampler could not follow.
  uint64_t delay_ns = 0;    // From the start of the first stream to its own.

  uint64_t PausedNs() const;
  bool IsDamaged() const { return damage.any() || malformed_records > 0; }
  uint64_t ElapsedNs() const { return end.time_ns - start.time_ns; }
};

struct MetricInfo : MetricRecord {
  uint64_t counted = 0;  // The exact total, which includes what no sample covers. Scaled, like the weights.
  uint64_t sampled = 0;
  uint64_t sample_count = 0;
  uint64_t enabled_ns = 0;
  uint64_t running_ns = 0;
  bool had_samples = false;  // Before any selection.

  bool NeverRan() const { return enabled_ns > 0 && running_ns == 0; }
  bool HasColumn() const { return kind == MetricKind::kOrdinary || kind == MetricKind::kPerFunction; }
};

struct ThreadInfo {
  uint32_t stream = 0;
  uint32_t process = 0;
  ThreadRecord record;
};

struct ImageInfo {
  ImageRecord record;
  const ImageSymbols* symbols = nullptr;  // Null when the image has no identity.
  uint32_t first_file = 0;                // Where its source files start among the profile's.
  std::shared_ptr<const GeneratedFunctionRecord> generated;  // When the image is one such function.
};

// The kernel, and the libraries that come with the system.
bool IsSystemCode(const ImageRecord& image);

struct FrameInfo {
  uint32_t image = 0;
  uint64_t offset = 0;  // As in CodeLocation.
  uint64_t address = 0;
  uint32_t first_site = 0;
  uint32_t site_count = 0;
};

struct StackNode {
  uint32_t parent = 0;
  uint32_t frame = 0;
};

struct Sample {
  uint64_t time_ns;
  uint64_t weight;
  uint32_t stack;
  uint32_t thread;
  uint32_t labels;
  uint16_t cpu;
  uint8_t metric;
  StackEnd end;
  uint32_t count = 1;  // How many samples this one stands for.
};

// Sums take memory only for each distinct stack of a thread, but have no times and CPUs.
enum class Detail : uint8_t { kEverySample, kSums };

struct FunctionInfo {
  const FunctionSymbol* symbol;
  uint32_t image;
  uint32_t file;
  bool is_placeholder;
};

// One function's part in a frame. A frame has several where functions were inlined.
struct Site {
  uint32_t frame;
  uint32_t function;
  uint32_t file;
  uint32_t line;
};

// Stacks 0 and 1 are kRootStack and kSkippedStack, as in a stream.
constexpr uint32_t kUnknownStack = 2;  // For samples whose stack was in a damaged chunk.
constexpr uint32_t kSkippedFrame = 0;
constexpr uint32_t kUnknownFrame = 1;
constexpr uint32_t kNoImage = 0;

inline constexpr const char* kUnknownName = "[Unknown]";

// A number that few samples have.
class SparseColumn {
 public:
  // In order of samples.
  void Append(size_t sample, uint64_t value) {
    if (value != 0) entries_.emplace_back(sample, value);
  }
  uint64_t At(size_t sample) const;

 private:
  std::deque<std::pair<size_t, uint64_t>> entries_;
};

struct Profile {
  static constexpr size_t kNoMetric = SIZE_MAX;

  Profile();
  Profile(const Profile&) = delete;
  Profile(Profile&&) = default;  // A copy would point into the original's symbols.

  Manifest manifest;
  uint64_t size_bytes = 0;
  std::vector<StreamInfo> streams;
  std::vector<MetricInfo> metrics;
  std::vector<FormulaRecord> formulas;
  std::vector<ProcessRecord> processes;
  std::vector<ThreadInfo> threads;
  std::vector<ImageInfo> images;
  std::vector<FrameInfo> frames;
  std::vector<StackNode> stacks;
  std::vector<std::vector<Label>> label_sets;
  std::deque<Sample> samples;
  SparseColumn durations_ns;
  SparseColumn delays_ns;
  std::map<std::string, SourceRecord> kernel_sources;

  SymbolsByIdentity symbols;
  bool symbols_are_damaged = false;
  std::deque<FunctionSymbol> placeholders;
  std::vector<const SourceFile*> files;
  std::vector<FunctionInfo> functions;
  std::vector<Site> sites;
  // By stack: the frame whose line pays for it. That is its own, but for what an OpenCL kernel calls.
  std::vector<uint32_t> charged_frames;

  // Once samples have been selected: what was found in the whole.
  std::optional<std::vector<NoteRecord>> findings;

  bool IsComplete() const;
  bool HasData() const;
  bool IsUsable() const { return IsComplete() && HasData(); }
  // Since the first stream began.
  uint64_t TimeOf(const Sample& sample) const;
  uint64_t SampleCount() const;
  uint64_t ElapsedNs() const;
  uint64_t Losses(LossKind kind) const;
  uint64_t LostSampleCount() const;
  uint64_t IncompleteStackCount() const;
  size_t ThreadCount() const;
  // Negative outside an MPI job.
  int64_t RankOf(const ThreadInfo& thread) const;
  std::set<int64_t> Ranks() const;
  // Of the ranks that should have written one.
  size_t MissingStreamCount() const;
  // False for what a tracer recorded.
  bool IsSampled(const Sample& sample) const { return metrics[sample.metric].period != 0; }
  size_t SampledCount() const;
  bool IsCountedOnly() const;
  size_t FindMetric(std::string_view name) const;
  // Empty when the set has no such label.
  const std::string& LabelOf(uint32_t labels, std::string_view key) const;
  // Null when the run did not sample it.
  const MetricInfo* CpuTime() const;
  uint64_t UnsampledCpuNs() const;
  // The part of that which the sampler could not follow at all.
  uint64_t EscapedNs() const;
  // The first failure among the streams, else the first exit.
  const ExitRecord* Exit() const;

  // Made if `index` has not seen it.
  uint32_t ChildStack(TreeIndex& index, uint32_t parent, uint32_t frame);

  const Site& InnermostSite(const Sample& sample) const;
  std::string ModuleName(const FunctionInfo& function) const;
};

}  // namespace xprof
