// The viewer with its data. web/types.d.ts describes the data.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "host/base/escape.h"
#include "host/query/comparison.h"
#include "host/report/columns.h"
#include "host/symbols/disassembler.h"
#include "host/viewer/tally.h"

namespace xprof {

extern const char* kPageText;

namespace {

using nlohmann::json;

std::string Serialize(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

json SummaryOf(const Profile& profile, ReportOptions options) {
  options.style = {Format::kJson, "", true};
  options.summary_has_warnings = true;
  Output text;
  WriteSummary(profile, options, text);
  return json::parse(text.gathered());
}

json FunctionsOf(const Profile& profile) {
  std::vector<uint32_t> first_lines(profile.functions.size());
  for (const Site& site : profile.sites) {
    uint32_t& line = first_lines[site.function];
    if (site.line != 0 && site.file == profile.functions[site.function].file &&
        (line == 0 || site.line < line))
      line = site.line;
  }
  json functions = json::array();
  for (const FunctionInfo& function : profile.functions) {
    functions.push_back(
        {{"name", Printable(function.symbol->name)},
         {"module", Printable(profile.ModuleName(function))},
         {"file", function.file},
         {"line", first_lines[functions.size()]},
         {"isSystem", function.is_placeholder || IsSystemCode(profile.images[function.image].record)}});
  }
  functions.push_back(
      {{"name", "[Folded frames]"}, {"module", kUnknownName}, {"file", 0}, {"line", 0}, {"isSystem", true}});
  return functions;
}

// Source text and disassembly, the hottest first, as far as the budgets reach.
class CodeData {
 public:
  CodeData(const Profile& profile, const ReportOptions& options, const PageTally& tally)
      : profile_(profile), options_(options), tally_(tally) {
    for (const SourceFile* file : profile.files)
      files_.push_back(
          {{"path", Printable(file->path)}, {"text", ""}, {"isNewer", file->is_newer_than_binary}});
    if (!options.includes_source) return;
    std::vector<std::pair<double, uint32_t>> order(tally.places.size());
    for (const PageTally::Sum& sum : tally.by_place) {
      order[sum[0]] = {order[sum[0]].first + Cell::Share(sum[4], profile.metrics[sum[3]].sampled).real,
                       tally.places[sum[0]][0]};
    }
    std::ranges::sort(order, std::greater());
    for (const auto& entry : order)
      starts_[profile.frames[entry.second].image].push_back(profile.frames[entry.second].address);
    for (auto& entry : starts_) std::ranges::sort(entry.second);
    const Query with_inlined;
    for (const auto& entry : order) {
      for (const Site& site : VisibleSites(profile, with_inlined, entry.second)) AddText(site.file);
      AddBlockAround(profile.frames[entry.second]);
    }
    for (uint32_t file = 0; file < files_.size(); ++file) AddText(file);
  }

  void AddTo(json& data) const {
    json places = json::array();
    for (const auto& [sampled, charged] : tally_.places) {
      const std::span<const Site> sites = VisibleSites(profile_, options_.query, charged);
      std::set<uint32_t> functions = {VisibleSites(profile_, options_.query, sampled).back().function};
      for (const Site& site : sites) functions.insert(site.function);
      const FrameInfo& frame = profile_.frames[charged];
      const auto block = block_ids_.find(BlockAround(frame));
      places.push_back({{"functions", functions},
                        {"file", sites.back().file},
                        {"line", sites.back().line},
                        {"address", fmt::format("{:#x}", frame.address)},
                        {"block", block != block_ids_.end() ? block->second : -1}});
    }
    data.update({{"places", std::move(places)},
                 {"files", files_},
                 {"blocks", blocks_},
                 {"hasSource", options_.includes_source}});
    if (left_out_ > 0)
      data["folded"].push_back(fmt::format(
          "The text or assembly of {} cold files and functions is left out; -source-object shows it.",
          left_out_));
  }

 private:
  static constexpr size_t kMostTextBytes = 4 << 20;
  static constexpr size_t kMostCodeBytes = 300 << 10;

  void AddText(uint32_t file) {
    const std::string& text = profile_.files[file]->text;
    if (!seen_files_.insert(file).second) return;
    if (text_bytes_ + text.size() > kMostTextBytes) return void(++left_out_);
    text_bytes_ += text.size();
    files_[file]["text"] = text;
  }

  const CodeBlock* BlockAround(const FrameInfo& frame) const {
    const ImageSymbols* symbols = profile_.images[frame.image].symbols;
    if (symbols == nullptr) return nullptr;
    const auto found = std::ranges::find_if(symbols->code, [&](const CodeBlock& block) {
      return frame.address - block.address < block.bytes.size();
    });
    return found != symbols->code.end() ? &*found : nullptr;
  }

  void AddBlockAround(const FrameInfo& frame) {
    const CodeBlock* block = BlockAround(frame);
    if (block == nullptr || !block_ids_.try_emplace(block, -1).second) return;
    if (code_bytes_ + block->bytes.size() > kMostCodeBytes) return void(++left_out_);
    code_bytes_ += block->bytes.size();
    block_ids_[block] = static_cast<int>(blocks_.size());
    const ImageInfo& image = profile_.images[frame.image];
    json rows = json::array();
    for (const Instruction& instruction :
         Disassemble(image.symbols->architecture, *block, starts_[frame.image])) {
      const LineRow line = block->LineAt(instruction.address);
      rows.push_back({fmt::format("{:#x}", instruction.address), instruction.text,
                      image.first_file + line.file, line.line});
    }
    blocks_.push_back(std::move(rows));
  }

  const Profile& profile_;
  const ReportOptions& options_;
  const PageTally& tally_;
  json files_ = json::array();
  json blocks_ = json::array();
  std::set<uint32_t> seen_files_;
  std::map<uint32_t, std::vector<uint64_t>> starts_;  // By image.
  std::map<const CodeBlock*, int> block_ids_;
  size_t text_bytes_ = 0;
  size_t code_bytes_ = 0;
  size_t left_out_ = 0;
};

json Flatten(const std::vector<PageTally::Sum>& sums) {
  std::vector<uint64_t> numbers;
  for (const PageTally::Sum& sum : sums) numbers.insert(numbers.end(), sum.begin(), sum.end());
  return numbers;
}

json DataOf(const Profile& profile, const ReportOptions& options) {
  const PageTally tally = TallyForPage(profile, options.query);
  json data = {{"summary", SummaryOf(profile, options)},
               {"functions", FunctionsOf(profile)},
               {"binNs", tally.bin_ns},
               {"binCount", tally.bin_count},
               {"byNode", Flatten(tally.by_node)},
               {"byPlace", Flatten(tally.by_place)},
               {"folded", tally.folded},
               {"metric", options.query.metric},
               {"tracks", json::array()}};
  for (const MetricInfo& metric : profile.metrics) {
    data["metrics"].push_back({{"name", Printable(HeaderOf(metric))},
                               {"isTime", metric.unit == Unit::kNanoseconds},
                               {"isShown", metric.kind == MetricKind::kOrdinary}});
  }
  for (const PageTrack& track : tally.tracks)
    data["tracks"].push_back({{"name", Printable(track.name)},
                              {"process", Printable(track.process)},
                              {"isDevice", track.is_device}});
  std::vector<uint32_t> parents;
  std::vector<size_t> functions;
  for (const PageTally::Node& node : tally.nodes) {
    parents.push_back(node.parent);
    functions.push_back(std::min<size_t>(node.function, profile.functions.size()));
  }
  data.update({{"parents", parents}, {"nodeFunctions", functions}});
  CodeData(profile, options, tally).AddTo(data);
  return data;
}

void WriteWithData(const json& data, Output& out) {
  const std::string_view page = kPageText;
  const size_t slot = page.find("</script>");
  out.Write(page.substr(0, slot));
  // Without a <, no text can end its script element.
  const std::string text = Serialize(data);
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find('<', start), text.size());
    out.Write(std::string_view(text).substr(start, end - start));
    if (end < text.size()) out.Write("\\u003c");
    start = end + 1;
  }
  out.Write(page.substr(slot));
}

}  // namespace

void WritePage(const Profile& profile, const ReportOptions& options, Output& out) {
  WriteWithData(DataOf(profile, options), out);
}

// The page is the second result's, with one more view.
void ComparePages(const Profile& first, const Profile& second, const ReportOptions& options, Output& out) {
  constexpr double kLeastPercent = 0.01;
  ReportOptions own = options;
  own.query.metric = MatchingMetric(first, options.query.metric, second);
  json data = DataOf(second, own);
  const Comparison both(first, second, options.query, {&FindDimension("function")}, Comparison::Shape::kTree);
  const Comparison::Pair& whole = both.nodes()[0].total[0];
  std::vector<size_t> kept_as;
  json& rows = data["difference"];
  for (const Comparison::Node& node : both.nodes()) {
    const Comparison::Pair& values = node.total[0];
    kept_as.push_back(rows.size());
    if (!rows.empty() && Cell::Share(values[0] + values[1], whole[0] + whole[1]).real < kLeastPercent)
      continue;
    rows.push_back({kept_as[node.parent], Printable(node.keys[0].text), values[0], values[1],
                    both.IsBeyondNoise(values)});
  }
  if (rows.size() < kept_as.size())
    data["folded"].push_back("The difference leaves out calls with under 0.01 %.");
  data["baselineSummary"] = SummaryOf(first, options);
  WriteWithData(data, out);
}

}  // namespace xprof
