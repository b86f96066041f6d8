// One function line by line, or instruction by instruction.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "host/base/choices.h"
#include "host/base/console.h"
#include "host/report/arrange.h"
#include "host/report/columns.h"
#include "host/symbols/disassembler.h"
#include "target/base/text.h"

namespace xprof {
namespace {

using Values = std::vector<uint64_t>;

// Samples taken in the function or in what was inlined into it.
struct Hits {
  std::map<uint32_t, std::map<uint32_t, Values>> by_line;     // File, line.
  std::map<uint32_t, std::map<uint64_t, Values>> by_address;  // Image, address.
};

std::set<uint32_t> FindFunctions(const Profile& profile, const std::string& name) {
  std::set<uint32_t> found;
  std::vector<std::string> names;
  for (uint32_t index = 0; index < profile.functions.size(); ++index) {
    const FunctionSymbol& symbol = *profile.functions[index].symbol;
    const bool is_first_of_folded = symbol.name.starts_with(name + " [or ");
    if (name == symbol.name || name == symbol.full_name || name == symbol.linkage_name || is_first_of_folded)
      found.insert(index);
    names.push_back(symbol.name);
  }
  if (!found.empty()) return found;
  const std::string nearest = Nearest(name, names);
  throw Error(
      fmt::format("no sampled function is named '{}'", name),
      nearest.empty() ? "take a name from -report hotspots" : fmt::format("did you mean '{}'?", nearest));
}

Hits CountHits(const Profile& profile, const ReportOptions& options) {
  const std::set<uint32_t> functions = FindFunctions(profile, options.source_function);
  Hits hits;
  for (const Sample& sample : profile.samples) {
    if (!profile.IsSampled(sample)) continue;
    const uint32_t frame = profile.charged_frames[sample.stack];
    const std::span<const Site> sites = VisibleSites(profile, options.query, frame);
    if (std::ranges::none_of(sites, [&](const Site& site) { return functions.contains(site.function); }))
      continue;
    for (Values* values : {&hits.by_line[sites.back().file][sites.back().line],
                           &hits.by_address[profile.frames[frame].image][profile.frames[frame].address]}) {
      values->resize(profile.metrics.size());
      (*values)[sample.metric] += sample.weight;
    }
  }
  if (hits.by_line.empty()) {
    throw Error(
        fmt::format("no sample was taken in '{}' itself, only in what it calls", options.source_function),
        "find its hot callees with -report top-down");
  }
  return hits;
}

class SourceText {
 public:
  explicit SourceText(const Profile& profile) : profile_(profile) {}

  Cell FileName(uint32_t file) const {
    return Cell::Text(file == 0 || File(file).path.empty() ? kUnknownName : BaseName(File(file).path));
  }

  Cell Line(uint32_t file, uint32_t line) {
    const auto [entry, is_new] = lines_.try_emplace(file);
    if (is_new) entry->second = Load(File(file));
    if (line == 0 || line > entry->second.size()) return {};
    std::string text;
    for (const char letter : entry->second[line - 1]) {
      if (letter != '\r') text += letter == '\t' ? "    " : std::string(1, letter);
    }
    return Cell::Text(text);
  }

 private:
  const SourceFile& File(uint32_t file) const { return *profile_.files[file]; }

  static std::vector<std::string> Load(const SourceFile& file) {
    if (file.path.empty()) {
      Warn(
          "Some of this code has no source lines. Build it with -g, or find its debug file with 'xprof "
          "-finalize -search-dir DIR'.");
    } else if (file.text.empty()) {
      Warn(file.path + " was not found. 'xprof -finalize -source-search-dir DIR' adds it to the result.");
    } else if (file.is_newer_than_binary) {
      Warn(file.path + " is newer than its binary, so its lines may have moved. Rebuild and profile again.");
    }
    return Split(file.text, '\n');
  }

  const Profile& profile_;
  std::map<uint32_t, std::vector<std::string>> lines_;
};

Cell LineNumber(uint32_t line) { return line == 0 ? Cell() : Cell::Count(line); }

Table LineTable(const Profile& profile, const ReportOptions& options, const Hits& hits) {
  constexpr uint32_t kMaxGap = 12;  // Cold lines between two hot ones are shown if they are this few.
  SourceText source(profile);
  const MetricColumns metrics(profile, options, MetricColumns::Kind::kLines);
  const Values zeros(profile.metrics.size());
  std::vector<Row> rows;
  const auto add = [&](uint32_t file, uint32_t line, const Values& values) {
    rows.push_back({{source.FileName(file), LineNumber(line), source.Line(file, line)}});
    metrics.Append(values, rows.back());
  };
  for (const auto& [file, lines] : hits.by_line) {
    uint32_t previous = 0;
    for (const auto& [line, values] : lines) {
      if (previous != 0 && line - previous <= kMaxGap) {
        while (++previous < line) add(file, previous, zeros);
      }
      add(file, previous = line, values);
    }
  }
  std::vector<std::string> columns = metrics.headers();
  columns.insert(columns.begin(), {"Source File", "Source Line", "Source"});
  return Table::Of(columns, std::move(rows));
}

Table AddressTable(const Profile& profile, const ReportOptions& options, const Hits& hits) {
  SourceText source(profile);
  const MetricColumns metrics(profile, options, MetricColumns::Kind::kLines);
  std::vector<Row> rows;
  const auto add = [&](uint64_t address, Cell assembly, uint32_t file, uint32_t line, const Values& values) {
    rows.push_back({{Cell::Text(fmt::format("{:#x}", address)), std::move(assembly)}});
    metrics.Append(values, rows.back());
    rows.back().cells.insert(rows.back().cells.end(),
                             {source.FileName(file), LineNumber(line), source.Line(file, line)});
  };
  for (auto [image_index, pending] : hits.by_address) {
    const ImageInfo& image = profile.images[image_index];
    std::vector<uint64_t> starts;
    for (const auto& hit : pending) starts.push_back(hit.first);
    for (const CodeBlock& block :
         image.symbols != nullptr ? std::span(image.symbols->code) : std::span<const CodeBlock>()) {
      const auto first = pending.lower_bound(block.address);
      if (first == pending.end() || first->first - block.address >= block.bytes.size()) continue;
      for (const Instruction& instruction : Disassemble(image.symbols->architecture, block, starts)) {
        const LineRow line = block.LineAt(instruction.address);
        const auto hit = pending.extract(instruction.address);
        add(instruction.address, Cell::Text(instruction.text), image.first_file + line.file, line.line,
            hit ? hit.mapped() : Values(profile.metrics.size()));
      }
    }
    if (!pending.empty())
      Warn("The result holds no code bytes for some of these addresses, as is so for the kernel.");
    for (const auto& [address, values] : pending) add(address, {}, 0, 0, values);
  }
  std::vector<std::string> columns = metrics.headers();
  columns.insert(columns.begin(), {"Code Location", "Assembly"});
  columns.insert(columns.end(), {"Source File", "Source Line", "Source"});
  return Table::Of(columns, std::move(rows));
}

}  // namespace

void WriteSourceView(const Profile& profile, const ReportOptions& given, Output& out) {
  const ReportOptions options = SortedByShownMetric(profile, given, MetricColumns::Kind::kLines);
  bool by_address = false;
  for (const Dimension* dimension : options.group_by) {
    by_address |= dimension->name == "address";
    if (dimension->basis != Dimension::Basis::kSite) {
      throw UsageError(fmt::format("-source-object cannot be grouped by {}", dimension->name),
                       "use -group-by source-line or address");
    }
  }
  const Hits hits = CountHits(profile, options);
  Table table = by_address ? AddressTable(profile, options, hits) : LineTable(profile, options, hits);
  table.key_count = by_address ? 2 : 3;
  Present(std::move(table), options, out);
}

}  // namespace xprof
