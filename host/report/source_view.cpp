#include "host/report/source_view.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "host/base/choices.h"
#include "host/base/console.h"
#include "host/report/arrange.h"
#include "host/report/columns.h"
#include "host/report/grouping.h"
#include "host/report/source_text.h"
#include "host/report/titles.h"
#include "host/symbols/disassembly/disassembler.h"
#include "host/symbols/gpu/gpu_disassembler.h"

namespace xprof {
namespace {

using WeightByMetric = std::vector<uint64_t>;
using HitsByLine = std::map<uint32_t, WeightByMetric>;
using HitsByAddress = std::map<uint64_t, WeightByMetric>;  // ELF addresses.

// The samples that were taken in the function, or in what was inlined into it.
struct FunctionHits {
  std::map<uint32_t, HitsByLine> by_file;
  std::map<uint32_t, HitsByAddress> by_image;
};

bool GoesByName(const FunctionSymbol& symbol, const std::string& name) {
  if (name == symbol.name || name == symbol.full_name) return true;
  return std::ranges::count(OtherNamesOf(symbol.name, symbol.linkage_name), name) > 0;
}

std::set<uint32_t> FindFunctionsNamed(const Profile& profile, const std::string& name) {
  std::set<uint32_t> found;
  std::vector<std::string> all_names;
  for (uint32_t index = 0; index < profile.functions.size(); ++index) {
    const FunctionSymbol& symbol = *profile.functions[index].symbol;
    if (GoesByName(symbol, name)) found.insert(index);
    all_names.push_back(symbol.name);
  }
  if (!found.empty()) return found;

  const std::string nearest = Nearest(name, all_names);
  throw Error(
      fmt::format("no sampled function is named '{}'", name),
      nearest.empty() ? "take a name from -report hotspots" : fmt::format("did you mean '{}'?", nearest));
}

FunctionHits CountHits(const Profile& profile, const ReportOptions& options) {
  const std::set<uint32_t> functions = FindFunctionsNamed(profile, options.source_function);
  const auto is_in_function = [&](const Site& site) { return functions.contains(site.function); };
  const auto add = [&](const Sample& sample, WeightByMetric& weights) {
    weights.resize(profile.metrics.size());
    weights[sample.metric] += sample.weight;
  };

  FunctionHits hits;
  for (const Sample& sample : profile.samples) {
    if (!profile.metrics[sample.metric].HasInstructions()) continue;
    const uint32_t frame_index = profile.charged_frames[sample.stack];
    const std::span<const Site> sites = VisibleSites(profile, options.query, frame_index);
    if (std::ranges::none_of(sites, is_in_function)) continue;

    const FrameInfo& frame = profile.frames[frame_index];
    add(sample, hits.by_file[sites.back().file][sites.back().line]);
    add(sample, hits.by_image[frame.image][frame.address]);
  }

  const auto is_on_device = [&](uint32_t function) {
    return profile.images[profile.functions[function].image].record.path == kDeviceModuleName;
  };
  if (hits.by_file.empty() && std::ranges::all_of(functions, is_on_device)) {
    throw Error(fmt::format("the kernel '{}' has times, but no samples", options.source_function),
                "on an Intel GPU, collect with -knob source-analysis=stall-sampling, and read the summary");
  }
  if (hits.by_file.empty()) {
    throw Error(
        fmt::format("no sample was taken in '{}' itself, only in what it calls", options.source_function),
        "find its hot callees with -report top-down");
  }
  return hits;
}

// Makes either of the two tables, once.
class CodeListing {
 public:
  CodeListing(const Profile& profile, const ReportOptions& options)
      : profile_(profile),
        source_(profile),
        metrics_(profile, options, MetricChoice::kSampled),
        no_weight_(profile.metrics.size()) {}

  Table ByLine(const FunctionHits& hits) {
    for (const auto& [file, lines] : hits.by_file) AddLinesOfFile(file, lines);

    std::vector<std::string> columns = SourceText::Titles();
    const size_t key_count = columns.size();
    columns.insert(columns.end(), metrics_.titles().begin(), metrics_.titles().end());
    return TakeTable(std::move(columns), key_count);
  }

  Table ByAddress(const FunctionHits& hits) {
    for (const auto& [image, addresses] : hits.by_image) AddCodeOfImage(profile_.images[image], addresses);

    std::vector<std::string> columns = {title::Of(DimensionId::kAddress), title::kAssembly};
    const size_t key_count = columns.size();
    columns.insert(columns.end(), metrics_.titles().begin(), metrics_.titles().end());
    for (const std::string& source_title : SourceText::Titles()) columns.push_back(source_title);
    if (has_offsets_) columns.emplace_back("Offset");
    return TakeTable(std::move(columns), key_count);
  }

 private:
  Table TakeTable(std::vector<std::string> columns, size_t key_count) {
    Table table = Table::Of(std::move(columns), std::move(rows_));
    table.key_count = key_count;
    return table;
  }

  void AddLinesOfFile(uint32_t file, const HitsByLine& lines) {
    // The cold lines between two hot ones are shown, as context, if the hot ones are this close.
    constexpr uint32_t kMaxDistance = 12;
    uint32_t previous = SourceText::kNoLine;
    for (const auto& [line, weights] : lines) {
      if (previous != SourceText::kNoLine && line - previous <= kMaxDistance) {
        for (uint32_t cold = previous + 1; cold < line; ++cold) AddLine(file, cold, no_weight_);
      }
      AddLine(file, line, weights);
      previous = line;
    }
  }

  void AddLine(uint32_t file, uint32_t line, const WeightByMetric& weights) {
    Row& row = rows_.emplace_back();
    source_.AppendCells(file, line, row);
    metrics_.Append(weights, row);
  }

  void AddCodeOfImage(const ImageInfo& image, const HitsByAddress& hits) {
    // An instruction certainly starts where a sample was taken, which keeps the disassembler in step.
    std::vector<uint64_t> known_starts;
    for (const auto& [address, weights] : hits) known_starts.push_back(address);

    HitsByAddress unlisted = hits;
    if (image.symbols != nullptr) {
      for (const CodeBlock& block : image.symbols->code) AddBlockIfHit(image, block, known_starts, unlisted);
    }
    if (unlisted.empty()) return;

    Warn("The result holds no code bytes for some of these addresses, as is so for the kernel.");
    for (const auto& [address, weights] : unlisted) {
      Row& row = AddInstruction(address, Cell(), weights);
      source_.AppendCells(SourceText::kNoFile, SourceText::kNoLine, row);
      if (has_offsets_) row.cells.emplace_back();
    }
  }

  // Removes the hits that it lists from `unlisted`.
  void AddBlockIfHit(const ImageInfo& image, const CodeBlock& block,
                     const std::vector<uint64_t>& known_starts, HitsByAddress& unlisted) {
    const auto next_hit = unlisted.lower_bound(block.address);
    const bool is_hit = next_hit != unlisted.end() && next_hit->first - block.address < block.bytes.size();
    if (!is_hit) return;

    for (const Instruction& instruction : InstructionsOf(image.symbols->architecture, block, known_starts)) {
      const auto hit = unlisted.extract(instruction.address);
      const WeightByMetric& weights = hit ? hit.mapped() : no_weight_;
      Row& row = AddInstruction(instruction.address, Cell::Text(instruction.text), weights);
      const LineRow line = block.LineAt(instruction.address);
      // Padding has no line either, which is no reason for a warning.
      if (hit.empty() && line.file == kUnknownFile) {
        SourceText::AppendCellsOfNoLine(row);
      } else {
        source_.AppendCells(image.first_file + line.file, line.line, row);
      }
      if (has_offsets_) row.cells.push_back(Cell::Count(instruction.address - block.address));
    }
  }

  std::vector<Instruction> InstructionsOf(const std::string& architecture, const CodeBlock& block,
                                          const std::vector<uint64_t>& known_starts) {
    if (!IsGpuArchitecture(architecture)) {
      WarnOnce(WhyNotDisassembled(architecture));
      return Disassemble(architecture, block, known_starts);
    }
    GpuListing listing = DisassembleGpuKernel(architecture, block);
    WarnOnce(listing.why_bytes);
    return std::move(listing.instructions);
  }

  void WarnOnce(const std::string& warning) {
    if (!warning.empty() && warnings_.insert(warning).second) Warn(warning);
  }

  // The row still lacks its source.
  Row& AddInstruction(uint64_t elf_address, Cell assembly, const WeightByMetric& weights) {
    Row& row = rows_.emplace_back();
    row.cells.push_back(Cell::Text(fmt::format("{:#x}", elf_address)));
    row.cells.push_back(std::move(assembly));
    metrics_.Append(weights, row);
    return row;
  }

  const Profile& profile_;
  SourceText source_;
  const MetricColumns metrics_;
  const WeightByMetric no_weight_;
  // A GPU's jumps name their targets by the offset in the kernel, in decimal.
  const bool has_offsets_ = profile_.FindMetric(MetricRole::kGpuStallSamples).has_value();
  std::set<std::string> warnings_;
  std::vector<Row> rows_;
};

}  // namespace

void WriteSourceView(const Profile& profile, const ReportOptions& options, Output& out) {
  for (const Dimension* dimension : options.group_by) {
    if (dimension->IsByLine() || dimension->id == DimensionId::kAddress) continue;
    throw UsageError(fmt::format("-source-object cannot be grouped by {}", dimension->name),
                     "use -group-by source-line or address");
  }

  const ReportOptions sorted = SortedByShownMetric(profile, options, MetricChoice::kSampled);
  const FunctionHits hits = CountHits(profile, sorted);
  CodeListing listing(profile, sorted);
  const bool is_by_address = HasDimension(options.group_by, DimensionId::kAddress);
  ArrangeAndWrite(is_by_address ? listing.ByAddress(hits) : listing.ByLine(hits), sorted, out);
}

}  // namespace xprof
