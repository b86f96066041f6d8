// A report made of named values in levels, with tables between them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/report/writers.h"

namespace xprof {

class Outline {
 public:
  // `for_people` replaces the value in text.
  void Add(size_t level, std::string name, Cell value = {}, std::string for_people = {});
  void AddAdvice(std::string kind, std::string text);
  void AddTable(std::string name, Table table);

  void Write(const Style& style, Output& out) const;

 private:
  struct Entry {
    size_t level;
    std::string name;
    Cell value;
    std::string for_people;
    bool is_advice = false;
    std::optional<Table> table;

    Row AsRow() const { return {{Cell::Count(level), Cell::Text(name), value}}; }
  };

  void WriteAsText(const Style& style, Output& out) const;
  void WriteAsCsv(const Style& style, Output& out) const;
  void WriteAsJson(const Style& style, Output& out) const;

  std::vector<Entry> entries_;
};

}  // namespace xprof
