#include "host/report/source_view.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "host/base/console.h"
#include "host/base/error.h"
#include "host/report/arrange.h"
#include "host/report/columns.h"
#include "host/report/function_hits.h"
#include "host/report/grouping.h"
#include "host/report/source_text.h"
#include "host/report/titles.h"
#include "host/symbols/disassembly/disassembler.h"
#include "host/symbols/gpu/gpu_disassembler.h"

namespace xprof {
namespace {

// Takes the hits within an instruction out of `hits`, and adds them up.
Hit TakeHitsOf(const Instruction& instruction, HitsByAddress& hits) {
  Hit sum;
  auto entry = hits.lower_bound(instruction.address);
  while (entry != hits.end() && entry->first - instruction.address < instruction.size) {
    const Hit& hit = entry->second;
    sum.self.resize(std::max(sum.self.size(), hit.self.size()));
    for (size_t metric = 0; metric < hit.self.size(); ++metric) sum.self[metric] += hit.self[metric];
    sum.total += hit.total;
    entry = hits.erase(entry);
  }
  return sum;
}

// Makes either of the two tables, once.
class CodeListing {
 public:
  CodeListing(const Profile& profile, const ReportOptions& options)
      : profile_(profile),
        source_(profile),
        metrics_(profile, options, MetricChoice::kSampled),
        no_weight_(profile.metrics.size()),
        has_labels_in_front_(options.style.format == Format::kText) {}

  Table ByLine(const FunctionHits& hits) {
    for (const auto& [file, lines] : hits.by_file) {
      for (const uint32_t line : LinesToList(lines)) {
        AddLine(file, line, lines.contains(line) ? lines.at(line) : Hit());
      }
    }

    std::vector<std::string> columns = SourceText::Titles();
    const size_t key_count = columns.size();
    columns.insert(columns.end(), metrics_.titles().begin(), metrics_.titles().end());
    return TakeTable(std::move(columns), key_count, {metrics_.InclusiveTitle()});
  }

  Table ByAddress(const FunctionHits& hits) {
    std::map<uint32_t, std::vector<uint64_t>> known_starts = profile_.SampledAddresses();
    for (const auto& [image, addresses] : hits.by_image) {
      AddCodeOfImage(profile_.images[image], addresses, known_starts[image]);
    }

    constexpr const char* kLabelTitle = "Label";
    std::vector<std::string> columns = {title::Of(DimensionId::kAddress)};
    if (has_labels_in_front_) columns.emplace_back(kLabelTitle);
    columns.emplace_back(title::kAssembly);
    const size_t key_count = columns.size();
    columns.insert(columns.end(), metrics_.titles().begin(), metrics_.titles().end());
    for (const std::string& source_title : SourceText::Titles()) columns.push_back(source_title);
    if (has_offsets_) columns.emplace_back("Offset");

    std::vector<std::string> last_columns = {metrics_.InclusiveTitle()};
    if (!has_labels_in_front_) last_columns.emplace_back(kLabelTitle);
    return TakeTable(std::move(columns), key_count, last_columns);
  }

 private:
  Table TakeTable(std::vector<std::string> columns, size_t key_count,
                  const std::vector<std::string>& last_columns) {
    columns.insert(columns.end(), last_columns.begin(), last_columns.end());
    Table table = Table::Of(std::move(columns), std::move(rows_));
    table.key_count = key_count;
    table.last_count = last_columns.size();
    return table;
  }

  void AppendSelf(const Hit& hit, Row& row) const {
    metrics_.Append(hit.self.empty() ? no_weight_ : hit.self, row);
  }

  void AddLine(uint32_t file, uint32_t line, const Hit& hit) {
    Row& row = rows_.emplace_back();
    source_.AppendCells(file, line, row);
    AppendSelf(hit, row);
    row.cells.push_back(metrics_.InclusiveValue(hit.total));
  }

  void AddCodeOfImage(const ImageInfo& image, const HitsByAddress& hits,
                      const std::vector<uint64_t>& known_starts) {
    HitsByAddress unlisted = hits;
    if (image.symbols != nullptr) {
      for (const CodeBlock& block : image.symbols->code) AddBlockIfHit(image, block, known_starts, unlisted);
    }
    if (unlisted.empty()) return;

    Warn(
        "The result holds no code bytes for some of these addresses, as is so for the kernel, and for a "
        "function without samples of its own.");
    for (const auto& [address, hit] : unlisted) {
      Row& row = StartRow({.address = address}, hit);
      source_.AppendCells(SourceText::kNoFile, SourceText::kNoLine, row);
      EndRow({.address = address}, hit, /*offset=*/{}, row);
    }
  }

  // Removes the hits that it lists from `unlisted`.
  void AddBlockIfHit(const ImageInfo& image, const CodeBlock& block,
                     const std::vector<uint64_t>& known_starts, HitsByAddress& unlisted) {
    const auto next_hit = unlisted.lower_bound(block.address);
    if (next_hit == unlisted.end() || !block.Contains(next_hit->first)) return;

    for (const Instruction& instruction : InstructionsOf(image.symbols->architecture, block, known_starts)) {
      const Hit hit = TakeHitsOf(instruction, unlisted);
      Row& row = StartRow(instruction, hit);
      const LineRow line = block.LineAt(instruction.address);
      // Padding has no line either, which is no reason for a warning.
      if (hit.self.empty() && line.file == kUnknownFile) {
        SourceText::AppendCellsOfNoLine(row);
      } else {
        source_.AppendCells(image.first_file + line.file, line.line, row);
      }
      EndRow(instruction, hit, Cell::Count(instruction.address - block.address), row);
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

  // These two give the cells before and after those of the source.
  Row& StartRow(const Instruction& instruction, const Hit& hit) {
    Row& row = rows_.emplace_back();
    row.cells.push_back(Cell::Text(fmt::format("{:#x}", instruction.address)));
    if (has_labels_in_front_) row.cells.push_back(Cell::TextIfAny(instruction.label));
    row.cells.push_back(Cell::TextIfAny(instruction.text));
    AppendSelf(hit, row);
    return row;
  }

  void EndRow(const Instruction& instruction, const Hit& hit, Cell offset, Row& row) const {
    if (has_offsets_) row.cells.push_back(std::move(offset));
    row.cells.push_back(metrics_.InclusiveValue(hit.total));
    if (!has_labels_in_front_) row.cells.push_back(Cell::TextIfAny(instruction.label));
  }

  const Profile& profile_;
  SourceText source_;
  const MetricColumns metrics_;
  const std::vector<uint64_t> no_weight_;
  // People read a label before its instruction, and scripts count columns.
  const bool has_labels_in_front_;
  // A GPU's jumps name their targets by the offset in the kernel, in decimal.
  const bool has_offsets_ = profile_.FindMetric(MetricRole::kGpuStallSamples).has_value();
  std::set<std::string> warnings_;
  std::vector<Row> rows_;
};

}  // namespace

void CheckGroupingOfSourceView(const ReportOptions& options) {
  for (const Dimension* dimension : options.group_by) {
    if (dimension->IsByLine() || dimension->id == DimensionId::kAddress) continue;
    throw UsageError(fmt::format("-source-object cannot be grouped by {}", dimension->name),
                     "use -group-by source-line or address");
  }
}

void WriteSourceView(const Profile& profile, const ReportOptions& options, Output& out) {
  CheckGroupingOfSourceView(options);
  const ReportOptions sorted = SortedByShownMetric(profile, options, MetricChoice::kSampled);
  const FunctionHits hits = CountHits(profile, sorted);
  if (hits.by_file.empty()) RefuseFunctionWithoutHits(profile, sorted);

  CodeListing listing(profile, sorted);
  const bool is_by_address = HasDimension(options.group_by, DimensionId::kAddress);
  ArrangeAndWrite(is_by_address ? listing.ByAddress(hits) : listing.ByLine(hits), sorted, out);
}

}  // namespace xprof
