#include "host/report/source_comparison.h"

#include <algorithm>
#include <array>
#include <list>
#include <map>
#include <optional>

#include "host/base/error.h"
#include "host/report/arrange.h"
#include "host/report/columns.h"
#include "host/report/compared_columns.h"
#include "host/report/function_hits.h"
#include "host/report/grouping.h"
#include "host/report/source_text.h"
#include "host/report/source_view.h"
#include "host/report/titles.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// What makes a line the same in two versions of a file: its text, and how many lines before it have that
// text. Without the text, its number must do.
using LineIdentity = std::pair<std::string, uint32_t>;

// One for each line of the text.
std::vector<LineIdentity> IdentitiesOfLines(const std::string& text) {
  std::vector<LineIdentity> identities;
  std::map<std::string, uint32_t> times_seen;
  for (const std::string& line : Split(text, '\n')) {
    const std::string trimmed = Trim(line);
    uint32_t& count = times_seen[trimmed];
    identities.emplace_back(trimmed, count);
    ++count;
  }
  return identities;
}

// One of the two results.
struct ComparedSource {
  const Profile& profile;
  SourceText text;
  FunctionHits hits;

  bool HasAllText() const {
    return std::ranges::all_of(hits.by_file, [&](const auto& entry) {
      const SourceFile& file = *profile.files[entry.first];
      return file.path.empty() || !file.text.empty();
    });
  }
};

struct PairedLine {
  struct Side {
    uint32_t file = 0;
    uint32_t line = 0;
    Hit hit;
  };
  std::array<std::optional<Side>, 2> sides;
};

// The lines of the first result stay in order. One that only the second has follows the line before it there.
class LinePairer {
 public:
  // A file may have been copied under a new name, which does not matter while each side has only one.
  LinePairer(bool goes_by_text, bool goes_by_file_name)
      : goes_by_text_(goes_by_text), goes_by_file_name_(goes_by_file_name) {}

  void Add(const ComparedSource& source, size_t side) {
    auto next = lines_.begin();
    for (const auto& [file, hits] : source.hits.by_file) {
      const SourceFile& info = *source.profile.files[file];
      const std::string name = goes_by_file_name_ ? BaseName(info.path) : "";
      const std::vector<LineIdentity> identities = IdentitiesOfLines(goes_by_text_ ? info.text : "");
      for (const uint32_t line : LinesToList(hits)) {
        const bool has_text = line != SourceText::kNoLine && line <= identities.size();
        const Key key(name, has_text ? identities[line - 1] : LineIdentity("\n", line));
        const auto paired = LineFor(key, side, next);
        paired->sides[side] = {
            .file = file, .line = line, .hit = hits.contains(line) ? hits.at(line) : Hit()};
        next = std::next(paired);
      }
    }
  }

  const std::list<PairedLine>& lines() const { return lines_; }

 private:
  using Key = std::pair<std::string, LineIdentity>;
  using Position = std::list<PairedLine>::iterator;

  // Two files of one side may share a name, and each of their lines still needs a row.
  Position LineFor(const Key& key, size_t side, Position next) {
    const auto known = by_key_.find(key);
    if (known != by_key_.end() && !known->second->sides[side]) return known->second;
    const auto added = lines_.emplace(next);
    by_key_.emplace(key, added);
    return added;
  }

  const bool goes_by_text_;
  const bool goes_by_file_name_;
  std::list<PairedLine> lines_;
  std::map<Key, Position> by_key_;
};

class SourceComparison {
 public:
  SourceComparison(const Profile& first, const Profile& second, const ReportOptions& options)
      : both_(first, second, options.query, {&GetDimension(DimensionId::kModule)}, Comparison::Shape::kFlat),
        shows_percent_(options.shows_percent),
        sources_{SourceOf(first, options, 0), SourceOf(second, options, 1)} {
    if (sources_[0].hits.by_file.empty() && sources_[1].hits.by_file.empty()) {
      RefuseFunctionWithoutHits(first, options);
    }
  }

  Table MakeTable() {
    const bool has_several_files = sources_[0].hits.by_file.size() > 1 || sources_[1].hits.by_file.size() > 1;
    LinePairer pairer(sources_[0].HasAllText() && sources_[1].HasAllText(), has_several_files);
    pairer.Add(sources_[0], 0);
    pairer.Add(sources_[1], 1);
    std::vector<Row> rows;
    for (const PairedLine& line : pairer.lines()) rows.push_back(RowOf(line));

    Table table = Table::Of(SourceText::Titles(), std::move(rows));
    table.key_count = table.columns.size();
    for (const auto& [metric, metric_of_second] : both_.metrics()) {
      if (metric->HasInstructions()) AppendThreeTitles(metric->ColumnTitle(), table);
    }
    AppendNoiseTitle(table);
    AppendThreeTitles(both_.metrics().front().front()->ColumnTitle() + title::kTotalSuffix, table);
    table.columns.push_back(title::kFirstResultPrefix + title::Of(DimensionId::kSourceLine));
    table.columns.push_back(title::kSecondResultPrefix + title::Of(DimensionId::kSourceLine));
    return table;
  }

 private:
  size_t MetricOfSide(size_t shared_metric, size_t side, const Profile& profile) const {
    return static_cast<size_t>(both_.metrics()[shared_metric][side] - profile.metrics.data());
  }

  ComparedSource SourceOf(const Profile& profile, ReportOptions options, size_t side) const {
    options.query.metric = MetricOfSide(/*shared_metric=*/0, side, profile);
    return {.profile = profile, .text = SourceText(profile), .hits = CountHits(profile, options)};
  }

  Comparison::Pair SelfOf(const PairedLine& line, size_t shared_metric) const {
    Comparison::Pair values{};
    for (size_t side = 0; side < values.size(); ++side) {
      const std::optional<PairedLine::Side>& own = line.sides[side];
      if (!own || own->hit.self.empty()) continue;
      values[side] = own->hit.self[MetricOfSide(shared_metric, side, sources_[side].profile)];
    }
    return values;
  }

  Row RowOf(const PairedLine& line) {
    const size_t shown_side =
        line.sides[1] ? 1 : 0;  // The later version is the one that can still be edited.
    const PairedLine::Side first = line.sides[0].value_or(PairedLine::Side());
    const PairedLine::Side second = line.sides[1].value_or(PairedLine::Side());
    const PairedLine::Side& shown = shown_side == 1 ? second : first;

    Row row;
    sources_[shown_side].text.AppendCells(shown.file, shown.line, row);
    for (size_t metric = 0; metric < both_.metrics().size(); ++metric) {
      if (!both_.metrics()[metric].front()->HasInstructions()) continue;
      AppendThreeCells(both_, metric, SelfOf(line, metric), shows_percent_, row);
    }
    AppendNoiseCell(both_, SelfOf(line, /*shared_metric=*/0), row);
    AppendThreeCells(both_, /*metric=*/0, {first.hit.total, second.hit.total}, shows_percent_, row);
    for (const uint32_t number : {first.line, second.line}) {
      row.cells.push_back(number != SourceText::kNoLine ? Cell::Count(number) : Cell());
    }
    return row;
  }

  const Comparison both_;  // It matches the metrics, and knows their totals.
  const bool shows_percent_;
  std::array<ComparedSource, 2> sources_;
};

}  // namespace

void CompareSourceViews(const Profile& first, const Profile& second, const ReportOptions& options,
                        Output& out) {
  CheckGroupingOfSourceView(options);
  if (HasDimension(options.group_by, DimensionId::kAddress)) {
    throw UsageError("the instructions of two results cannot be matched",
                     "compare by line, or list the instructions of one result at a time");
  }
  const ReportOptions sorted = SortedByShownMetric(first, options, MetricChoice::kSampled);
  ArrangeAndWrite(SourceComparison(first, second, sorted).MakeTable(), sorted, out);
}

}  // namespace xprof
