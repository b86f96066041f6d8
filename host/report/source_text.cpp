#include "host/report/source_text.h"

#include "host/base/console.h"
#include "host/report/titles.h"
#include "target/base/text.h"

namespace xprof {
namespace {

void WarnIfTextIsUnreliable(const SourceFile& file) {
  if (file.path.empty()) {
    Warn(
        "Some of this code has no source lines. Build it with -g, or find its debug file with 'xprof "
        "-finalize -search-dir DIR'.");
  } else if (file.text.empty()) {
    Warn(file.path + " was not found. 'xprof -finalize -source-search-dir DIR' adds it to the result.");
  } else if (file.is_newer_than_binary) {
    Warn(file.path + " is newer than its binary, so its lines may have moved. Rebuild and profile again.");
  }
}

// A cell would spell tabs and carriage returns as escapes.
std::string WithPlainSpaces(const std::string& line) {
  std::string plain;
  for (const char letter : line) {
    if (letter == '\t') {
      plain += "    ";
    } else if (letter != '\r') {
      plain += letter;
    }
  }
  return plain;
}

}  // namespace

std::vector<std::string> SourceText::Titles() {
  return {title::Of(DimensionId::kSourceFile), title::Of(DimensionId::kSourceLine), title::kSource};
}

void SourceText::AppendCells(uint32_t file, uint32_t line, Row& row) {
  const std::string& path = profile_.files[file]->path;
  const bool has_name = file != kNoFile && !path.empty();
  row.cells.push_back(Cell::Text(has_name ? BaseName(path) : kUnknownName));

  row.cells.push_back(line != kNoLine ? Cell::Count(line) : Cell());

  const std::vector<std::string>& lines = LinesOf(file);
  const bool has_text = line != kNoLine && line <= lines.size();
  row.cells.push_back(has_text ? Cell::Text(WithPlainSpaces(lines[line - 1])) : Cell());
}

void SourceText::AppendCellsOfNoLine(Row& row) {
  row.cells.insert(row.cells.end(), {Cell::Text(kUnknownName), Cell(), Cell()});
}

const std::vector<std::string>& SourceText::LinesOf(uint32_t file) {
  const auto [entry, is_new] = lines_of_file_.try_emplace(file);
  if (is_new) {
    WarnIfTextIsUnreliable(*profile_.files[file]);
    entry->second = Split(profile_.files[file]->text, '\n');
  }
  return entry->second;
}

}  // namespace xprof
