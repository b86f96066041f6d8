#include "host/query/loop_finder.h"

#include <fmt/format.h>

#include <tuple>

#include "host/model/arithmetic.h"
#include "host/query/cell.h"
#include "host/query/loop_statement.h"
#include "target/base/text.h"

namespace xprof {
namespace {

// A loop's statement is inlined less deeply than its body, or else stands before it.
bool IsLikelierStatement(const std::vector<Site>& first, const std::vector<Site>& second) {
  const auto demerits = [](const std::vector<Site>& sites) {
    return std::tuple(sites.back().line == 0, sites.size(), sites.back().line);
  };
  return demerits(first) < demerits(second);
}

}  // namespace

LoopFinder::LoopFinder(const Profile& profile)
    : profile_(profile),
      code_(profile),
      loops_{{.name = "[Outside any loop]"}, {.name = Cell::Unavailable().text}} {}

std::optional<LoopFinder::Header> LoopFinder::HeaderOf(uint32_t frame) {
  const AnalyzedFunction* function = code_.FunctionOf(profile_.frames[frame]);
  if (function == nullptr) return std::nullopt;
  const std::optional<uint32_t> index = function->flow.IndexAt(profile_.frames[frame].address);
  const uint32_t header = index ? function->loops.InnermostLoopOf(*index) : LoopForest::kNone;
  if (header == LoopForest::kNone) return std::nullopt;
  return Header{.function = function, .instruction = header};
}

uint32_t LoopFinder::LoopOf(uint32_t frame) {
  constexpr uint32_t kNotKnownYet = UINT32_MAX;
  if (frame >= by_frame_.size()) by_frame_.resize(profile_.frames.size(), kNotKnownYet);
  if (by_frame_[frame] == kNotKnownYet) by_frame_[frame] = FindLoopOf(frame);
  return by_frame_[frame];
}

uint32_t LoopFinder::FindLoopOf(uint32_t frame_index) {
  const FrameInfo& frame = profile_.frames[frame_index];
  const std::optional<Header> header = HeaderOf(frame_index);
  // A function without samples of its own has no stored code, and that is no gap worth a word.
  if (!header) return code_.IsImageDecodable(frame) ? kOutsideLoops : kUnknownLoop;

  const uint32_t loop = Intern(*header->function, header->instruction, frame);
  const uint32_t index = header->function->flow.IndexAt(frame.address).value();
  const MachineInstruction& instruction = header->function->flow.instructions()[index];
  // Only a return address lies inside an instruction. It shows that the call was really made.
  if (instruction.IsCall() && frame.address != instruction.address) loops_[loop].calls.insert(index);
  return loop;
}

uint32_t LoopFinder::Intern(const AnalyzedFunction& function, uint32_t header, const FrameInfo& frame) {
  std::vector<uint32_t> new_headers;  // Innermost first.
  while (header != LoopForest::kNone && !by_header_.contains({&function, header})) {
    new_headers.push_back(header);
    header = function.loops.ParentOf(header);
  }

  uint32_t loop = header == LoopForest::kNone ? kOutsideLoops : by_header_.at({&function, header});
  for (auto inner = new_headers.rbegin(); inner != new_headers.rend(); ++inner) {
    LoopInfo info = Describe(function, *inner, /*parent=*/loop, frame);
    loop = NextIndex(loops_);
    loops_.push_back(std::move(info));
    by_header_.emplace(Header{&function, *inner}, loop);
  }
  return loop;
}

LoopInfo LoopFinder::Describe(const AnalyzedFunction& function, uint32_t header, uint32_t parent,
                              const FrameInfo& frame) {
  LoopInfo loop{.image = frame.image,
                .address = function.flow.instructions()[header].address,
                .parent = parent,
                .depth = function.loops.DepthOf(header),
                .work = WorkOfLoop(function, header)};
  for (const uint32_t control : ControlsOfLoop(function.flow, function.loops, header)) {
    std::vector<Site> sites = SitesOfInstruction(function.flow, control, frame);
    if (loop.statement.empty() || IsLikelierStatement(sites, loop.statement))
      loop.statement = std::move(sites);
  }
  if (loop.work.vectors != LoopWork::Vectors::kNone) CorrectFromSource(loop.statement, parent);

  const Site& statement = loop.statement.back();
  const std::string& function_name = profile_.functions[statement.function].symbol->name;
  loop.name = statement.line != 0 ? fmt::format("[Loop at line {} in {}]", statement.line, function_name)
                                  : fmt::format("[Loop@{:#x} in {}]", loop.address, function_name);
  return loop;
}

void LoopFinder::CorrectFromSource(std::vector<Site>& statement, uint32_t parent) {
  // The body's last instruction may even be of a function that was inlined there.
  for (size_t count = statement.size(); count > 0; --count) {
    const Site site = statement[count - 1];
    const auto [source, is_new] = lines_of_file_.try_emplace(site.file);
    if (is_new) source->second = Split(profile_.files[site.file]->text, '\n');
    if (source->second.empty()) return;
    const std::optional<uint32_t> line = LineOfLoopAround(source->second, site.line);
    if (!line) continue;

    // A macro or an array expression is a loop too, and the statement around it is then its parent's.
    const std::vector<Site>& of_parent = loops_[parent].statement;
    if (!of_parent.empty() && of_parent.back().file == site.file && of_parent.back().line == *line) return;
    statement.resize(count);
    statement.back().line = *line;
    return;
  }
}

// `frame` is any in the same function.
std::vector<Site> LoopFinder::SitesOfInstruction(const FunctionFlow& flow, uint32_t index,
                                                 const FrameInfo& frame) const {
  const ImageInfo& image = profile_.images[frame.image];
  const uint64_t offset = frame.offset + (flow.instructions()[index].address - frame.address);
  if (const CodeLocation* location = image.symbols->LocationAt(offset)) {
    return profile_.SitesOf(frame.image, *location);
  }

  // Generated code and older results have only its line. That belongs to the innermost of the frame's
  // functions that has come at least as far in the same file.
  const LineRow row = flow.LineOf(index);
  const uint32_t file = image.first_file + row.file;
  const std::span<const Site> of_frame = profile_.SitesOf(frame);
  std::vector<Site> sites(of_frame.begin(), of_frame.end());
  while (sites.size() > 1 && (sites.back().file != file || sites.back().line < row.line)) sites.pop_back();
  sites.back().file = file;
  sites.back().line = row.line;
  return sites;
}

}  // namespace xprof
