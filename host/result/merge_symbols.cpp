#include "host/result/merge_symbols.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace xprof {
namespace {

// The functions that are more than inlined copies. Only their start addresses are certain.
std::set<uint32_t> FunctionsWithOwnCode(const ImageSymbols& image) {
  std::set<uint32_t> functions;
  for (const CodeLocation& location : image.locations) functions.insert(location.sites.front().function);
  return functions;
}

// These four give values by which the better of two descriptions is the greater. One result may have been
// finalized with a debug file, or with sources, that the other lacked.
auto QualityOf(const SourceFile& file) { return std::tuple(!file.text.empty(), !file.is_newer_than_binary); }

auto QualityOf(const FunctionSymbol& function, bool has_own_code) {
  return std::tuple(function.is_named, function.file != kUnknownFile, has_own_code);
}

auto QualityOf(const CodeLocation& location) {
  return std::tuple(location.sites.back().line != 0, location.sites.size(), location.calls.size());
}

auto QualityOf(const CodeBlock& block) { return std::tuple(block.lines.size(), block.function_address != 0); }

// Adds one description of a build to another. Each numbers its files and functions in its own way.
class BuildMerger {
 public:
  BuildMerger(const ImageSymbols& more, ImageSymbols& all) : more_(more), all_(all) {}

  void Merge() {
    MergeFiles();
    MergeFunctions();
    MergeLocations();
    MergeCode();
    if (all_.debug_problem.empty()) all_.debug_problem = more_.debug_problem;
  }

 private:
  using NameAndFile = std::pair<std::string, uint32_t>;

  void MergeFiles() {
    std::map<std::string, uint32_t> by_path;
    for (uint32_t index = 0; index < all_.files.size(); ++index)
      by_path.emplace(all_.files[index].path, index);

    for (const SourceFile& file : more_.files) {
      const auto [entry, is_new] = by_path.try_emplace(file.path, all_.files.size());
      if (is_new) all_.files.push_back(file);
      SourceFile& known = all_.files[entry->second];
      if (QualityOf(file) > QualityOf(known)) known = file;
      new_file_.push_back(entry->second);
    }
  }

  void MergeFunctions() {
    const std::set<uint32_t> known_with_code = FunctionsWithOwnCode(all_);
    for (uint32_t index = 0; index < all_.functions.size(); ++index) {
      const FunctionSymbol& known = all_.functions[index];
      if (known_with_code.contains(index)) by_start_.emplace(known.start_address, index);
      by_name_.emplace(NameAndFile(known.full_name, known.file), index);
    }

    const std::set<uint32_t> more_with_code = FunctionsWithOwnCode(more_);
    for (uint32_t index = 0; index < more_.functions.size(); ++index) {
      FunctionSymbol function = more_.functions[index];
      function.file = new_file_[function.file];
      const bool has_own_code = more_with_code.contains(index);

      const std::optional<uint32_t> same = FindFunction(function, has_own_code);
      new_function_.push_back(same.value_or(all_.functions.size()));
      if (!same) {
        all_.functions.push_back(std::move(function));
        continue;
      }
      FunctionSymbol& known = all_.functions[*same];
      if (QualityOf(function, has_own_code) > QualityOf(known, known_with_code.contains(*same))) {
        known = std::move(function);
      }
    }
  }

  // A function may have several copies, and has the address of the first that its result met. So where the
  // addresses differ, the name and the file decide.
  std::optional<uint32_t> FindFunction(const FunctionSymbol& function, bool has_own_code) const {
    const auto at_start = by_start_.find(function.start_address);
    if (has_own_code && at_start != by_start_.end()) return at_start->second;

    const auto namesake = by_name_.find({function.full_name, function.file});
    if (namesake == by_name_.end()) return std::nullopt;
    // Static functions of unknown files may share a name. OpenCL kernels cannot.
    const bool may_be_another = has_own_code && function.file == kUnknownFile && !all_.is_kernel_code;
    if (may_be_another) return std::nullopt;
    return namesake->second;
  }

  CodeLocation Renumbered(CodeLocation location) const {
    for (SourceSite& site : location.sites) {
      site.function = new_function_[site.function];
      site.file = new_file_[site.file];
    }
    for (FoldedCall& call : location.calls) {
      call.folded = new_function_[call.folded];
      call.meant = new_function_[call.meant];
    }
    return location;
  }

  void MergeLocations() {
    std::map<uint64_t, CodeLocation> by_offset;
    for (CodeLocation& known : all_.locations) by_offset[known.offset] = std::move(known);
    for (const CodeLocation& location : more_.locations) {
      const auto [entry, is_new] = by_offset.try_emplace(location.offset);
      // One result may have had only a return address here, or come from an earlier release.
      const uint64_t held_up_by = std::max(location.held_up_by, entry->second.held_up_by);
      if (is_new || QualityOf(location) > QualityOf(entry->second)) entry->second = Renumbered(location);
      entry->second.held_up_by = held_up_by;
    }

    all_.locations.clear();
    for (auto& [offset, location] : by_offset) all_.locations.push_back(std::move(location));
  }

  void MergeCode() {
    std::map<uint64_t, CodeBlock> by_address;
    for (CodeBlock& known : all_.code) by_address[known.address] = std::move(known);
    for (CodeBlock block : more_.code) {
      for (LineRow& row : block.lines) row.file = new_file_[row.file];
      const auto [entry, is_new] = by_address.try_emplace(block.address);
      if (is_new || QualityOf(block) > QualityOf(entry->second)) entry->second = std::move(block);
    }

    all_.code.clear();
    for (auto& [address, block] : by_address) all_.code.push_back(std::move(block));
  }

  const ImageSymbols& more_;
  ImageSymbols& all_;
  std::vector<uint32_t> new_file_;  // For each of `more_`, its index in `all_`. The next likewise.
  std::vector<uint32_t> new_function_;
  std::map<uint64_t, uint32_t> by_start_;  // Of the functions that `all_` had at first, like the next.
  std::map<NameAndFile, uint32_t> by_name_;
};

}  // namespace

void MergeSymbols(const SymbolsByIdentity& more, SymbolsByIdentity& all) {
  for (const auto& [identity, image] : more) {
    ImageSymbols& known = all[identity];
    // If either result could not name its places in this build, that reason still holds for them.
    const std::string problem = known.problem.empty() ? image.problem : known.problem;
    if (known.locations.empty()) {
      known = image;
    } else {
      BuildMerger(image, known).Merge();
    }
    known.problem = problem;
  }
}

}  // namespace xprof
