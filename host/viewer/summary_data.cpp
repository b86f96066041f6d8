#include "host/viewer/summary_data.h"

#include <nlohmann/json.hpp>

#include "host/base/escape.h"
#include "host/report/cell_text.h"
#include "host/report/summary.h"

namespace xprof {
namespace {

using nlohmann::json;

const char* RoleNameInPage(Outline::Role role) {
  switch (role) {
    case Outline::Role::kValue:
      break;
    case Outline::Role::kHeadline:
      return "headline";
    case Outline::Role::kCommandLine:
      return "commandLine";
    case Outline::Role::kWarning:
      return "warning";
    case Outline::Role::kNote:
      return "note";
    case Outline::Role::kAdvice:
      return "advice";
  }
  return "value";
}

json SummaryTableData(const Table& table) {
  json rows = json::array();
  json functions = json::array();
  table.rows([&](const Row& row) {
    json texts = json::array();
    for (const Cell& cell : row.cells) texts.push_back(TextOf(cell));
    rows.push_back(std::move(texts));
    functions.push_back(row.function ? json(*row.function) : json());
    return true;
  });
  return {{"columns", table.columns}, {"rows", std::move(rows)}, {"functions", std::move(functions)}};
}

}  // namespace

json SummaryData(const Profile& profile, ReportOptions options) {
  // A page is passed on without what was printed beside it.
  options.summary_has_warnings = true;
  const Outline outline = SummaryOf(profile, options);

  json entries = json::array();
  json tables = json::object();
  for (const Outline::Entry& entry : outline.entries()) {
    if (entry.table) {
      tables[entry.name] = SummaryTableData(*entry.table);
    } else {
      entries.push_back({{"level", entry.level},
                         {"role", RoleNameInPage(entry.role)},
                         {"name", Printable(entry.name)},
                         {"value", entry.ValueAsText()}});
    }
  }
  return {{"entries", std::move(entries)}, {"tables", std::move(tables)}};
}

}  // namespace xprof
