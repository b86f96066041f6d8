#include "gpu/opencl/program_text.h"

#include "target/base/text.h"

namespace xprof::tracer {
namespace {

// A compiler accepts the mark only at the very start, so the directive goes after it.
size_t ByteOrderMarkBytes(const std::string& source) {
  const std::string mark = "\xef\xbb\xbf";
  return StartsWith(source, mark) ? mark.size() : 0;
}

void ReplaceEach(std::string& text, const std::string& from, const std::string& to) {
  if (from.empty()) return;
  size_t offset = text.find(from);
  while (offset != std::string::npos) {
    text.replace(offset, from.size(), to);
    offset = text.find(from, offset + to.size());
  }
}

// Without line tables, the optimiser's remarks have no place: "remark: FILE:3:5: text" is then
// "remark: <unknown>:0:0: text".
void RemovePlacesOfRemarks(std::string& log, const std::string& file_name) {
  const std::string remark = "remark: " + file_name;
  size_t start = log.find(remark);
  while (start != std::string::npos) {
    const size_t end = log.find(": ", start + remark.size());
    log.replace(start, end - start, "remark: <unknown>:0:0");
    start = log.find(remark, start + 1);
  }
}

}  // namespace

LineDirective::LineDirective(const std::string& file_name, const std::string& source)
    : file_name_(file_name), text_("#line 1 \"" + file_name + "\"\n"), offset_(ByteOrderMarkBytes(source)) {}

std::string LineDirective::AddTo(std::string source) const {
  source.insert(offset_, text_);
  return source;
}

std::string LineDirective::RemoveFrom(std::string source) const {
  if (source.size() >= offset_ + text_.size()) source.erase(offset_, text_.size());
  return source;
}

std::string LogWithoutOurChanges(std::string log, const std::string& file_name,
                                 const std::string& added_options) {
  RemovePlacesOfRemarks(log, file_name);
  ReplaceEach(log, file_name, "1");  // What that runtime calls a source that has no name.
  ReplaceEach(log, added_options, "");
  return log;
}

}  // namespace xprof::tracer
