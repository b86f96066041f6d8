#include "host/query/dimensions.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "host/base/choices.h"
#include "host/model/arithmetic.h"
#include "target/base/check.h"
#include "target/base/text.h"

namespace xprof {
namespace {

using Basis = Dimension::Basis;

Cell TextOrUnknown(std::string text) { return Cell::Text(text.empty() ? kUnknownName : std::move(text)); }
Cell HexCell(uint64_t address) { return Cell::Text(address == 0 ? "0" : fmt::format("{:#x}", address)); }

// Functions and modules.

Cell FunctionName(const Place& at) { return Cell::Text(at.function().symbol->name); }
Cell FullFunctionName(const Place& at) { return Cell::Text(at.function().symbol->full_name); }
Cell MangledFunctionName(const Place& at) { return Cell::Text(at.function().symbol->linkage_name); }
std::vector<std::string> OtherFunctionNames(const Place& at) {
  return OtherNamesOf(at.function().symbol->name, at.function().symbol->linkage_name);
}
std::vector<std::string> OtherFullFunctionNames(const Place& at) {
  return {FirstOfFoldedNames(at.function().symbol->full_name)};
}
Cell FunctionFile(const Place& at) {
  return TextOrUnknown(BaseName(at.profile.files[at.function().file]->path));
}
Cell StartAddress(const Place& at) { return HexCell(at.function().symbol->start_address); }
Cell ModuleOf(const Place& at) { return Cell::Text(at.profile.ModuleName(at.function())); }
Cell ModulePath(const Place& at) { return Cell::Text(at.profile.images[at.function().image].record.path); }

// Lines and addresses.

const std::string& PathOfSite(const Place& at) { return at.profile.files[at.site.file]->path; }
Cell SourceFileName(const Place& at) { return TextOrUnknown(BaseName(PathOfSite(at))); }
Cell SourceFilePath(const Place& at) { return TextOrUnknown(PathOfSite(at)); }
Cell CodeAddress(const Place& at) { return HexCell(at.profile.frames[at.site.frame].address); }

Cell SourceLine(const Place& at) {
  if (at.site.line == 0) return {};
  Cell line = Cell::Count(at.site.line);
  line.text = PathOfSite(at);  // It keeps apart the lines of two files with one name.
  return line;
}

Cell LoopName(const Place& at) { return Cell::Text(at.loop().name); }

// Where the code ran.

const ProcessRecord& ProcessAt(const Place& at) { return at.profile.processes[at.thread().process]; }
Cell ProcessName(const Place& at) { return Cell::Text(ProcessAt(at).name); }
Cell ProcessId(const Place& at) { return Cell::Count(ProcessAt(at).pid); }
std::vector<std::string> OtherThreadNames(const Place& at) { return {at.thread().record.name}; }
Cell ThreadId(const Place& at) { return Cell::Count(at.thread().record.tid); }
Cell LogicalCore(const Place& at) { return Cell::Count(at.sample.cpu); }
Cell HostName(const Place& at) { return TextOrUnknown(at.profile.StreamOf(at.sample).description.host); }

Cell ThreadNameAndId(const Place& at) {
  return Cell::Text(fmt::format("{} (TID: {})", at.thread().record.name, at.thread().record.tid));
}

Cell RankNumber(const Place& at) {
  const int64_t rank = at.profile.RankOf(at.thread());
  return rank < 0 ? Cell() : Cell::Count(static_cast<uint64_t>(rank));
}

Cell OriginName(const Place& at) {
  const std::vector<Origin>& origins = at.profile.manifest.origins;
  const uint32_t origin = at.profile.StreamOf(at.sample).origin;
  return origin < origins.size() ? Cell::Text(origins[origin].name) : Cell();
}

// Cores and packages.

// Null if the result does not say where the sample's CPU lies.
const CpuPlace* CpuPlaceAt(const Place& at) {
  const std::vector<CpuPlace>& topology = at.profile.StreamOf(at.sample).description.topology;
  const auto found = std::ranges::find(topology, uint32_t{at.sample.cpu}, &CpuPlace::cpu);
  return found != topology.end() ? &*found : nullptr;
}

// Every host has a core 0, so in a result of several hosts the number alone would not say which is meant.
template <uint32_t CpuPlace::*Part>
Cell PartOfMachine(const Place& at) {
  const CpuPlace* place = CpuPlaceAt(at);
  if (place == nullptr) return Cell::Unavailable();

  const std::string& host = at.profile.StreamOf(at.sample).description.host;
  const auto is_of_another_host = [&](const StreamInfo& stream) {
    return stream.IsDescribed() && stream.description.host != host;
  };
  if (std::ranges::none_of(at.profile.streams, is_of_another_host)) return Cell::Count(place->*Part);
  return Cell::Text(fmt::format("{} on {}", place->*Part, host));
}

// A filter may give the number alone, which then means that part of every host.
template <uint32_t CpuPlace::*Part>
std::vector<std::string> NumberOfPart(const Place& at) {
  const CpuPlace* place = CpuPlaceAt(at);
  if (place == nullptr) return {};
  return {std::to_string(place->*Part)};
}

// Labels.

const std::string& LabelAt(const Place& at, std::string_view key) {
  return at.profile.LabelOf(at.sample.labels, key);
}

Cell TaskOrOutside(const std::string& name) { return Cell::Text(name.empty() ? "[Outside any task]" : name); }
Cell TaskName(const Place& at) { return TaskOrOutside(LabelAt(at, label::kTask)); }
Cell TaskDomain(const Place& at) { return TaskOrOutside(LabelAt(at, label::kTaskDomain)); }
Cell ComputingTaskPurpose(const Place& at) { return TextOrUnknown(LabelAt(at, label::kPurpose)); }

// Kernels of one name stay apart by build, work size and device. The count, which is not shown, does that.
Cell ComputingTaskName(const Place& at) {
  const std::vector<std::string> variant = {LabelAt(at, label::kBuild), LabelAt(at, label::kGlobalSize),
                                            LabelAt(at, label::kLocalSize), LabelAt(at, label::kDevice)};
  Cell name = TaskOrOutside(LabelAt(at, label::kComputingTask));
  name.count = std::hash<std::string>()(Join(variant, "\n"));
  return name;
}

std::vector<std::string> OtherComputingTaskNames(const Place& at) {
  return OtherNamesOf(LabelAt(at, label::kComputingTask), LabelAt(at, label::kKernelSymbol));
}

// Two groupings have each of these titles.
constexpr std::string_view kFunctionTitle = "Function";
constexpr std::string_view kSourceFileTitle = "Source File";

constexpr Dimension kDimensions[] = {
    {.id = DimensionId::kFunction,
     .name = "function",
     .header = kFunctionTitle,
     .basis = Basis::kFunction,
     .value = FunctionName,
     .other_names = OtherFunctionNames,
     .is_distinct = true},
    {.id = DimensionId::kFunctionOnly,
     .name = "function-only",
     .header = kFunctionTitle,
     .basis = Basis::kFunction,
     .value = FunctionName,
     .other_names = OtherFunctionNames},
    {.id = DimensionId::kFunctionFull,
     .name = "function-full",
     .header = "Function (Full)",
     .basis = Basis::kFunction,
     .value = FullFunctionName,
     .other_names = OtherFullFunctionNames},
    {.id = DimensionId::kFunctionMangled,
     .name = "function-mangled",
     .header = "Function (Mangled)",
     .basis = Basis::kFunction,
     .value = MangledFunctionName},
    {.id = DimensionId::kFunctionFile,
     .name = "function-file",
     .header = kSourceFileTitle,
     .basis = Basis::kFunction,
     .value = FunctionFile},
    {.id = DimensionId::kFunctionStartAddress,
     .name = "function-start-address",
     .header = "Start Address",
     .basis = Basis::kFunction,
     .value = StartAddress},
    {.id = DimensionId::kSourceFunction,
     .name = "source-function",
     .header = "Source Function",
     .basis = Basis::kFunction,
     .value = FunctionName,
     .other_names = OtherFunctionNames},
    {.id = DimensionId::kModule,
     .name = "module",
     .header = "Module",
     .basis = Basis::kFunction,
     .value = ModuleOf},
    {.id = DimensionId::kModulePath,
     .name = "module-path",
     .header = "Module Path",
     .basis = Basis::kFunction,
     .value = ModulePath},
    {.id = DimensionId::kSourceFile,
     .name = "source-file",
     .header = kSourceFileTitle,
     .basis = Basis::kLine,
     .value = SourceFileName},
    {.id = DimensionId::kSourceFilePath,
     .name = "source-file-path",
     .header = "Source File Path",
     .basis = Basis::kLine,
     .value = SourceFilePath},
    {.id = DimensionId::kSourceLine,
     .name = "source-line",
     .header = "Source Line",
     .basis = Basis::kLine,
     .value = SourceLine,
     .needs = DimensionId::kSourceFile},
    {.id = DimensionId::kAddress,
     .name = "address",
     .header = "Code Location",
     .basis = Basis::kSite,
     .value = CodeAddress,
     .needs = DimensionId::kModule},
    {.id = DimensionId::kLoop,
     .name = "loop",
     .header = "Loop",
     .basis = Basis::kLoop,
     .value = LoopName,
     .is_distinct = true},
    {.id = DimensionId::kProcess,
     .name = "process",
     .header = "Process",
     .basis = Basis::kThread,
     .value = ProcessName},
    {.id = DimensionId::kProcessId,
     .name = "process-id",
     .header = "PID",
     .basis = Basis::kThread,
     .value = ProcessId},
    {.id = DimensionId::kThread,
     .name = "thread",
     .header = "Thread",
     .basis = Basis::kThread,
     .value = ThreadNameAndId,
     .other_names = OtherThreadNames,
     .is_distinct = true},
    {.id = DimensionId::kThreadId,
     .name = "thread-id",
     .header = "TID",
     .basis = Basis::kThread,
     .value = ThreadId},
    {.id = DimensionId::kCpu,
     .name = "cpuid",
     .header = "Logical Core",
     .basis = Basis::kCpu,
     .value = LogicalCore},
    {.id = DimensionId::kCore,
     .name = "core",
     .header = "Physical Core",
     .basis = Basis::kCpuOfStream,
     .value = PartOfMachine<&CpuPlace::core>,
     .other_names = NumberOfPart<&CpuPlace::core>},
    {.id = DimensionId::kPackage,
     .name = "package",
     .header = "Package",
     .basis = Basis::kCpuOfStream,
     .value = PartOfMachine<&CpuPlace::package>,
     .other_names = NumberOfPart<&CpuPlace::package>},
    {.id = DimensionId::kComputingTask,
     .name = "computing-task",
     .header = "Computing Task",
     .basis = Basis::kLabels,
     .value = ComputingTaskName,
     .other_names = OtherComputingTaskNames},
    {.id = DimensionId::kComputingTaskPurpose,
     .name = "computing-task-purpose",
     .header = "Computing Task Purpose",
     .basis = Basis::kLabels,
     .value = ComputingTaskPurpose},
    {.id = DimensionId::kTask, .name = "task", .header = "Task", .basis = Basis::kTask, .value = TaskName},
    {.id = DimensionId::kTaskDomain,
     .name = "task-domain",
     .header = "Task Domain",
     .basis = Basis::kTask,
     .value = TaskDomain},
    {.id = DimensionId::kHost, .name = "host", .header = "Host", .basis = Basis::kThread, .value = HostName},
    {.id = DimensionId::kRank,
     .name = "rank",
     .header = "Rank",
     .basis = Basis::kThread,
     .value = RankNumber},
    {.id = DimensionId::kResult,
     .name = "result",
     .header = "Result",
     .basis = Basis::kThread,
     .value = OriginName},
};

size_t BasisIndex(Basis basis, const Place& at) {
  switch (basis) {
    case Basis::kFunction:
      return at.site.function;
    case Basis::kSite:
    case Basis::kLine:
      return static_cast<size_t>(&at.site - at.profile.sites.data());
    case Basis::kLoop:
      return at.profile.loop_of_stack[at.sample.stack];
    case Basis::kThread:
      return at.sample.thread;
    case Basis::kCpu:
      return at.sample.cpu;
    case Basis::kCpuOfStream:
      return at.sample.cpu * at.profile.streams.size() + at.thread().stream;
    case Basis::kLabels:
    case Basis::kTask:
      return at.sample.labels;
  }
  return 0;
}

}  // namespace

std::span<const Dimension> Dimensions() { return kDimensions; }

const Dimension& GetDimension(DimensionId id) {
  const Dimension* found = std::ranges::find(kDimensions, id, &Dimension::id);
  XPROF_CHECK(found != std::end(kDimensions));
  return *found;
}

const Dimension& FindDimension(std::string_view name) { return Choose(kDimensions, name, "grouping"); }

uint32_t DimensionKeys::KeyOf(const Place& place) {
  constexpr uint32_t kUnseen = UINT32_MAX;
  const size_t index = BasisIndex(dimension_->basis, place);
  if (index >= key_of_basis_.size()) key_of_basis_.resize(index + 1, kUnseen);
  uint32_t& key = key_of_basis_[index];
  if (key != kUnseen) return key;

  Cell value = dimension_->value(place);
  key = NextIndex(values_);
  if (!dimension_->is_distinct) {
    const auto [entry, is_new] = key_of_value_.try_emplace(value, key);
    key = entry->second;
    if (!is_new) return key;
  }
  values_.push_back(std::move(value));
  return key;
}

}  // namespace xprof
