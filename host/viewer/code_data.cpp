#include "host/viewer/code_data.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "host/base/escape.h"
#include "host/symbols/disassembly/disassembler.h"

namespace xprof {
namespace {

using nlohmann::json;

// A byte of code makes about ten of JSON, so each budget adds some megabytes to the page at most.
constexpr size_t kMostTextBytes = 4 << 20;
constexpr size_t kMostCodeBytes = 300 << 10;

constexpr int kNoBlock = -1;

// The frame that was sampled at each place, by the place's share of all metrics.
std::vector<uint32_t> SampledFramesHottestFirst(const Profile& profile, const PageTally& tally) {
  std::vector<std::pair<double, uint32_t>> shares_and_frames(tally.places.size());
  for (const PageTally::Sum& sum : tally.by_place) {
    auto& [share, frame] = shares_and_frames[sum.item];
    share += Cell::Share(sum.weight, profile.metrics[sum.metric].sampled).real;
    frame = tally.places[sum.item].sampled_frame;
  }
  std::ranges::sort(shares_and_frames, std::greater());

  std::vector<uint32_t> frames;
  frames.reserve(shares_and_frames.size());
  for (const auto& [share, frame] : shares_and_frames) frames.push_back(frame);
  return frames;
}

// Null when the result holds no code bytes there.
const CodeBlock* BlockAround(const Profile& profile, const FrameInfo& frame) {
  const ImageSymbols* symbols = profile.images[frame.image].symbols;
  if (symbols == nullptr) return nullptr;
  for (const CodeBlock& block : symbols->code) {
    if (block.Contains(frame.address)) return &block;
  }
  return nullptr;
}

class CodeCollector {
 public:
  // Every file gets an entry, at first without its text.
  explicit CodeCollector(const Profile& profile) : profile_(profile) {
    for (const SourceFile* file : profile.files) {
      files_.push_back(
          {{"path", Printable(file->path)}, {"text", ""}, {"isNewer", file->is_newer_than_binary}});
    }
  }

  void Collect(const std::vector<uint32_t>& frames_hottest_first) {
    known_starts_ = profile_.SampledAddresses();
    const Query with_inlined_functions;
    for (const uint32_t index : frames_hottest_first) {
      for (const Site& site : VisibleSites(profile_, with_inlined_functions, index)) AddText(site.file);
      AddBlockAround(profile_.frames[index]);
    }
    // What is left of the budget goes to the files of callers.
    for (uint32_t file = 0; file < files_.size(); ++file) AddText(file);
  }

  json PlaceAsJson(const PageTally::Place& place, const Query& query) const {
    const std::span<const Site> sites = VisibleSites(profile_, query, place.charged_frame);
    std::set<uint32_t> functions = {VisibleSites(profile_, query, place.sampled_frame).back().function};
    for (const Site& site : sites) functions.insert(site.function);

    const FrameInfo& frame = profile_.frames[place.charged_frame];
    const auto block = block_ids_.find(BlockAround(profile_, frame));
    return {{"functions", functions},
            {"file", sites.back().file},
            {"line", sites.back().line},
            {"address", fmt::format("{:#x}", frame.address)},
            {"block", block != block_ids_.end() ? block->second : kNoBlock}};
  }

  void MoveInto(json& data) {
    data["files"] = std::move(files_);
    data["blocks"] = std::move(blocks_);
    if (left_out_count_ == 0) return;
    data["folded"].push_back(fmt::format(
        "The text or assembly of {} cold files and functions is left out; -source-object shows it.",
        left_out_count_));
  }

 private:
  void AddText(uint32_t file) {
    const bool is_new = seen_files_.insert(file).second;
    if (!is_new) return;

    const std::string& text = profile_.files[file]->text;
    if (text_bytes_ + text.size() > kMostTextBytes) {
      ++left_out_count_;
      return;
    }
    text_bytes_ += text.size();
    files_[file]["text"] = text;
  }

  void AddBlockAround(const FrameInfo& frame) {
    const CodeBlock* block = BlockAround(profile_, frame);
    if (block == nullptr) return;
    const auto [entry, is_new] = block_ids_.try_emplace(block, kNoBlock);
    if (!is_new) return;

    if (code_bytes_ + block->bytes.size() > kMostCodeBytes) {
      ++left_out_count_;
      return;
    }
    code_bytes_ += block->bytes.size();
    entry->second = static_cast<int>(blocks_.size());
    blocks_.push_back(InstructionsOf(*block, frame.image));
  }

  json InstructionsOf(const CodeBlock& block, uint32_t image_index) {
    const ImageInfo& image = profile_.images[image_index];
    json instructions = json::array();
    for (const Instruction& instruction :
         Disassemble(image.symbols->architecture, block, known_starts_[image_index])) {
      const LineRow line = block.LineAt(instruction.address);
      const std::string label = instruction.label.empty() ? "" : instruction.label + ": ";
      instructions.push_back({fmt::format("{:#x}", instruction.address), label + instruction.text,
                              image.first_file + line.file, line.line});
    }
    return instructions;
  }

  const Profile& profile_;
  json files_ = json::array();
  json blocks_ = json::array();
  std::set<uint32_t> seen_files_;
  std::map<const CodeBlock*, int> block_ids_;  // kNoBlock for one that did not fit.
  // By image: the sampled addresses. An instruction starts at each, which keeps the disassembler in step.
  std::map<uint32_t, std::vector<uint64_t>> known_starts_;
  size_t text_bytes_ = 0;
  size_t code_bytes_ = 0;
  size_t left_out_count_ = 0;
};

}  // namespace

void AddCodeData(const Profile& profile, const ReportOptions& options, const PageTally& tally, json& data) {
  CodeCollector code(profile);
  if (options.includes_source) code.Collect(SampledFramesHottestFirst(profile, tally));

  json places = json::array();
  for (const PageTally::Place& place : tally.places) places.push_back(code.PlaceAsJson(place, options.query));
  data["places"] = std::move(places);
  data["hasSource"] = options.includes_source;
  code.MoveInto(data);
}

}  // namespace xprof
