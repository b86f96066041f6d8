// A report made of named values in three levels, with tables between them. The summary is one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/report/output.h"
#include "host/report/style.h"
#include "host/report/table.h"

namespace xprof {

class Outline {
 public:
  // What an entry is, so that the viewer can give it a place without knowing its name.
  enum class Role : uint8_t {
    kValue,
    kHeadline,     // One of the few values that sum up a run.
    kCommandLine,  // Of the app.
    kWarning,      // A sentence on what is wrong with the profile.
    kNote,         // A sentence on the run that casts no doubt on the profile.
    kAdvice,       // A sentence on what a value says of the app.
  };

  struct Entry {
    size_t level = 0;
    std::string name;
    Cell value;
    std::string value_for_people;  // If not empty, it replaces the value in text.
    Role role = Role::kValue;
    std::optional<Table> table;

    std::string ValueAsText() const;
  };

  // An item belongs to the section before it, and a detail to the item before it. The entry that each returns
  // may be changed until the next one is added.
  Entry& AddSection(std::string name, Cell value = {});
  Entry& AddItem(std::string name, Cell value = {});
  Entry& AddDetail(std::string name, Cell value);
  // An item with the role kWarning, kNote or kAdvice.
  void AddNotice(Role role, std::string text);
  // A section of its own.
  void AddTable(std::string name, Table table);

  const std::vector<Entry>& entries() const { return entries_; }
  void Write(const Style& style, Output& out) const;

 private:
  Entry& Add(size_t level, std::string name, Cell value);

  void WriteAsText(size_t width, Output& out) const;
  void WriteAsCsv(const Style& style, Output& out) const;
  void WriteAsJson(Output& out) const;

  std::vector<Entry> entries_;
};

// The rows of each table in a summary, unless -limit says otherwise.
constexpr size_t kSummaryTableRows = 5;

}  // namespace xprof
