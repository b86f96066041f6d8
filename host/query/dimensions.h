// The things that samples can be grouped and filtered by. A new grouping is a new id and a new row.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/model/profile.h"
#include "host/query/cell.h"

namespace xprof {

// A sample, and one of the sites in its stack.
struct Place {
  const Profile& profile;
  const Sample& sample;
  const Site& site;

  const FunctionInfo& function() const { return profile.functions[site.function]; }
  const ThreadInfo& thread() const { return profile.threads[sample.thread]; }
  // Only for a profile whose selection asked for loops.
  const LoopInfo& loop() const { return profile.loops[profile.loop_of_stack[sample.stack]]; }
};

enum class DimensionId : uint8_t {
  kFunction,
  kFunctionOnly,  // The name alone: unlike kFunction, it merges functions that have the same.
  kFunctionFull,
  kFunctionMangled,
  kFunctionFile,
  kFunctionStartAddress,
  kSourceFunction,
  kModule,
  kModulePath,
  kSourceFile,
  kSourceFilePath,
  kSourceLine,
  kAddress,
  kLoop,
  kProcess,
  kProcessId,
  kThread,
  kThreadId,
  kCpu,
  kCore,
  kPackage,
  kComputingTask,
  kComputingTaskPurpose,
  kTask,
  kTaskDomain,
  kHost,
  kRank,
  kResult,
};

struct Dimension {
  // What the value depends on, so that it is computed once for each.
  enum class Basis : uint8_t {
    kFunction,
    kSite,
    kLine,  // The site too, but of the frame that Profile::charged_frames gives.
    kLoop,  // The innermost in the sample's whole stack.
    kThread,
    kCpu,
    kCpuOfStream,  // The CPU and the stream, since each machine has a topology of its own.
    kLabels,
    kTask,  // The labels too, but those that a sample has from the app's task around it.
  };

  DimensionId id;
  std::string_view name;    // On the command line.
  std::string_view header;  // The title of its column.
  Basis basis;
  Cell (*value)(const Place&);
  // Further names for the value, which filters accept too. Null where there are none.
  std::vector<std::string> (*other_names)(const Place&) = nullptr;
  // A grouping that has to stand before this one, for its values to make sense.
  std::optional<DimensionId> needs = std::nullopt;
  // Equal values stay apart if their bases differ, as two static functions of one name do.
  bool is_distinct = false;

  bool IsOfCode() const { return basis == Basis::kFunction || basis == Basis::kSite || IsByLine(); }
  bool IsByLine() const { return basis == Basis::kLine; }
  bool IsOfLoops() const { return basis == Basis::kLoop; }
  // Whether two instructions of one function can differ in it.
  bool IsOfInstructions() const { return basis == Basis::kSite || IsByLine() || IsOfLoops(); }
  bool IsOfTasks() const { return basis == Basis::kTask; }
  bool IsOfCpus() const { return basis == Basis::kCpu || basis == Basis::kCpuOfStream; }
  // Detail::kSums has lost what it depends on.
  bool NeedsEverySample() const { return IsOfCpus() || IsOfTasks(); }
};

std::span<const Dimension> Dimensions();
const Dimension& GetDimension(DimensionId id);
// For a name that the user wrote. Throws a usage error for an unknown one.
const Dimension& FindDimension(std::string_view name);

// Numbers the values of one dimension from zero, in the order in which they are met in one profile.
class DimensionKeys {
 public:
  explicit DimensionKeys(const Dimension& dimension) : dimension_(&dimension) {}

  uint32_t KeyOf(const Place& place);
  const Cell& Value(uint32_t key) const { return values_[key]; }
  const Dimension& dimension() const { return *dimension_; }

 private:
  const Dimension* dimension_;
  std::vector<uint32_t> key_of_basis_;
  std::map<Cell, uint32_t> key_of_value_;
  std::vector<Cell> values_;
};

}  // namespace xprof
