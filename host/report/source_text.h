// The lines of the source files that a result holds, as cells.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "host/model/profile.h"
#include "host/report/table.h"

namespace xprof {

// Warns once about each file whose text is missing or stale. The profile must outlive it.
class SourceText {
 public:
  // The file and the line of code that has no line table.
  static constexpr uint32_t kNoFile = 0;
  static constexpr uint32_t kNoLine = 0;

  explicit SourceText(const Profile& profile) : profile_(profile) {}

  // Three columns: the name of the file, the number of the line, and its text.
  static std::vector<std::string> Titles();
  void AppendCells(uint32_t file, uint32_t line, Row& row);
  // The same cells as for kNoFile, without the warning.
  static void AppendCellsOfNoLine(Row& row);

 private:
  const std::vector<std::string>& LinesOf(uint32_t file);

  const Profile& profile_;
  std::map<uint32_t, std::vector<std::string>> lines_of_file_;
};

}  // namespace xprof
