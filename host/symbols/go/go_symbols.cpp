#include "host/symbols/go/go_symbols.h"

#include <algorithm>

namespace xprof {

std::unique_ptr<GoSymbols> GoSymbols::Open(const ElfFile& binary) {
  std::unique_ptr<GoTable> table = GoTable::Open(binary);
  return table ? std::make_unique<GoSymbols>(std::move(table)) : nullptr;
}

SourcePlace GoSymbols::MakePlace(const GoTable::Function& function, int32_t file, int32_t line) {
  SourcePlace place{.line = static_cast<uint32_t>(std::max(line, 0))};
  std::optional<std::string> name = table_->FileNameAt(function, file);
  if (name) place.file = &*files_.insert(std::move(*name)).first;
  return place;
}

SourcePlace GoSymbols::PlaceAt(const GoTable::Function& function, uint64_t address) {
  const int32_t file = table_->ValueAt(function, function.file_table, address);
  const int32_t line = table_->ValueAt(function, function.line_table, address);
  return MakePlace(function, file, line);
}

DebugScope& GoSymbols::NewScope(uint32_t name, const std::string* file) {
  DebugScope& scope = scopes_.emplace_back();
  scope.qualified_name = table_->NameAt(name);
  scope.declaration.file = file;
  return scope;
}

std::optional<GoSymbols::Description> GoSymbols::Describe(uint64_t address) {
  constexpr size_t kMostInlinedFrames = 256;  // Damaged data may put a call inside itself.
  const std::optional<GoTable::Function> function = table_->FindFunction(address);
  if (!function) return std::nullopt;
  const SourcePlace innermost_place = PlaceAt(*function, address);

  // Each inlined call leads to an address in its caller, which may be inlined in turn.
  std::vector<DebugScope*> scopes;  // Innermost first.
  SourcePlace place = innermost_place;
  while (scopes.size() < kMostInlinedFrames) {
    const int32_t index = table_->ValueAt(*function, function->inline_table, address);
    const std::optional<GoTable::InlinedCall> call = table_->InlinedCallAt(*function, index);
    if (!call) break;
    DebugScope& scope = NewScope(call->name, place.file);
    address = function->range.start + call->call_offset;
    place = PlaceAt(*function, address);
    scope.call = place;
    scope.start = address;
    scopes.push_back(&scope);
  }

  DebugScope& outermost = NewScope(function->name, PlaceAt(*function, function->range.start).file);
  outermost.start = function->range.start;
  scopes.push_back(&outermost);
  for (size_t index = 0; index + 1 < scopes.size(); ++index) scopes[index]->caller = scopes[index + 1];
  return Description{.function = function->range,
                     .point = {.scope = scopes.front(), .place = innermost_place}};
}

std::vector<DebugLine> GoSymbols::LinesIn(AddressRange range) {
  const std::optional<GoTable::Function> function = table_->FindFunction(range.start);
  if (!function) return {};
  const std::vector<GoTable::Step> files = table_->Steps(*function, function->file_table, range.end);
  const std::vector<GoTable::Step> lines = table_->Steps(*function, function->line_table, range.end);

  // A row starts wherever either table takes a step.
  std::vector<DebugLine> rows;
  uint64_t address = function->range.start;
  auto file = files.begin();
  auto line = lines.begin();
  while (file != files.end() && line != lines.end()) {
    if (range.Contains(address)) rows.push_back({address, MakePlace(*function, file->value, line->value)});
    address = std::min(file->end, line->end);
    if (file->end == address) ++file;
    if (line->end == address) ++line;
  }
  return rows;
}

}  // namespace xprof
