#include "host/query/dimensions.h"

#include <fmt/format.h>

#include "host/base/choices.h"
#include "target/base/text.h"
#include "target/inject/abi/trace.h"

namespace xprof {
namespace {

using Basis = Dimension::Basis;

Cell TextOrUnknown(std::string text) { return Cell::Text(text.empty() ? kUnknownName : std::move(text)); }
Cell Hex(uint64_t address) { return Cell::Text(address == 0 ? "0" : fmt::format("{:#x}", address)); }
const StreamRecord& StreamOf(const Place& at) { return at.profile.streams[at.thread().stream].description; }
const ProcessRecord& ProcessOf(const Place& at) { return at.profile.processes[at.thread().process]; }
Cell FunctionName(const Place& at) { return Cell::Text(at.function().symbol->name); }
Cell Module(const Place& at) { return Cell::Text(at.profile.ModuleName(at.function())); }

// Kernels of one name stay apart by build, work size and device; the count, which text does not show, does
// that.
Cell ComputingTask(const Place& at) {
  const auto label = [&](const char* key) { return at.profile.LabelOf(at.sample.labels, key); };
  const std::string variant = Join({label("build"), label("global"), label("local"), label("device")}, "\n");
  return {Cell::Kind::kText, std::hash<std::string>()(variant), 0,
          label(kTaskLabel).empty() ? "[Outside any task]" : label(kTaskLabel)};
}

Cell SpanLabel(const Place& at, const char* key) {
  const std::string& value = at.profile.LabelOf(at.sample.labels, key);
  return Cell::Text(value.empty() ? "[Outside any task]" : value);
}

constexpr Dimension kDimensions[] = {
    {"function", "Function", Basis::kFunction, FunctionName, {}, true},
    {"function-only", "Function", Basis::kFunction, FunctionName},
    {"function-full", "Function (Full)", Basis::kFunction,
     [](const Place& at) { return Cell::Text(at.function().symbol->full_name); }},
    {"function-mangled", "Function (Mangled)", Basis::kFunction,
     [](const Place& at) { return Cell::Text(at.function().symbol->linkage_name); }},
    {"function-file", "Source File", Basis::kFunction,
     [](const Place& at) { return TextOrUnknown(BaseName(at.profile.files[at.function().file]->path)); }},
    {"function-start-address", "Start Address", Basis::kFunction,
     [](const Place& at) { return Hex(at.function().symbol->start_address); }},
    {"source-function", "Source Function", Basis::kFunction, FunctionName},
    {"module", "Module", Basis::kFunction, Module},
    {"module-path", "Module Path", Basis::kFunction,
     [](const Place& at) { return Cell::Text(at.profile.images[at.function().image].record.path); }},
    {"source-file", "Source File", Basis::kSite,
     [](const Place& at) { return TextOrUnknown(BaseName(at.profile.files[at.site.file]->path)); }},
    {"source-file-path", "Source File Path", Basis::kSite,
     [](const Place& at) { return TextOrUnknown(at.profile.files[at.site.file]->path); }},
    {"source-line", "Source Line", Basis::kSite,
     [](const Place& at) {
       // The path keeps the lines of two files with one name apart.
       return at.site.line == 0
                  ? Cell()
                  : Cell{Cell::Kind::kCount, at.site.line, 0, at.profile.files[at.site.file]->path};
     },
     "source-file"},
    {"address", "Code Location", Basis::kSite,
     [](const Place& at) { return Hex(at.profile.frames[at.site.frame].address); }, "module"},
    {"process", "Process", Basis::kThread, [](const Place& at) { return Cell::Text(ProcessOf(at).name); }},
    {"process-id", "PID", Basis::kThread, [](const Place& at) { return Cell::Count(ProcessOf(at).pid); }},
    {"thread",
     "Thread",
     Basis::kThread,
     [](const Place& at) {
       return Cell::Text(fmt::format("{} (TID: {})", at.thread().record.name, at.thread().record.tid));
     },
     {},
     true},
    {"thread-id", "TID", Basis::kThread, [](const Place& at) { return Cell::Count(at.thread().record.tid); }},
    {"cpuid", "Logical Core", Basis::kCpu, [](const Place& at) { return Cell::Count(at.sample.cpu); }},
    {"computing-task", "Computing Task", Basis::kLabels, ComputingTask},
    {"computing-task-purpose", "Computing Task Purpose", Basis::kLabels,
     [](const Place& at) { return TextOrUnknown(at.profile.LabelOf(at.sample.labels, kPurposeLabel)); }},
    {"task", "Task", Basis::kLabels, [](const Place& at) { return SpanLabel(at, kSpanLabel); }},
    {"task-domain", "Task Domain", Basis::kLabels,
     [](const Place& at) { return SpanLabel(at, kDomainLabel); }},
    {"host", "Host", Basis::kThread, [](const Place& at) { return TextOrUnknown(StreamOf(at).host); }},
    {"rank", "Rank", Basis::kThread,
     [](const Place& at) {
       const int64_t rank = at.profile.RankOf(at.thread());
       return rank < 0 ? Cell() : Cell::Count(static_cast<uint64_t>(rank));
     }},
};

size_t BasisIndex(Basis basis, const Place& at) {
  switch (basis) {
    case Basis::kFunction:
      return at.site.function;
    case Basis::kSite:
      return static_cast<size_t>(&at.site - at.profile.sites.data());
    case Basis::kThread:
      return at.sample.thread;
    case Basis::kCpu:
      return at.sample.cpu;
    case Basis::kLabels:
      return at.sample.labels;
  }
  return 0;
}

}  // namespace

std::span<const Dimension> Dimensions() { return kDimensions; }

const Dimension& FindDimension(std::string_view name) { return Choose(kDimensions, name, "grouping"); }

uint32_t DimensionKeys::KeyOf(const Place& place) {
  constexpr uint32_t kUnseen = UINT32_MAX;
  const size_t index = BasisIndex(dimension_->basis, place);
  if (index >= key_of_basis_.size()) key_of_basis_.resize(index + 1, kUnseen);
  uint32_t& key = key_of_basis_[index];
  if (key != kUnseen) return key;
  Cell value = dimension_->value(place);
  key = static_cast<uint32_t>(values_.size());
  if (!dimension_->is_distinct) key = key_of_value_.try_emplace(value, key).first->second;
  if (key == values_.size()) values_.push_back(std::move(value));
  return key;
}

}  // namespace xprof
