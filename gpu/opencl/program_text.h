// The changes that the tracer makes to an OpenCL program's source, and how it takes them out of what the app
// reads back.
#pragma once

#include <cstddef>
#include <string>

namespace xprof::tracer {

// A #line directive at the start of a source, which gives the source a name in the line tables. Left to
// themselves, runtimes name it after a temporary file that is gone, or by a number.
class LineDirective {
 public:
  LineDirective(const std::string& file_name, const std::string& source);

  const std::string& file_name() const { return file_name_; }

  std::string AddTo(std::string source) const;
  // A source that is too short to hold the directive is returned as it is.
  std::string RemoveFrom(std::string source) const;

 private:
  std::string file_name_;
  std::string text_;
  size_t offset_;
};

// Makes a build log as near as can be to what Intel's runtime logs without line tables. PoCL's log has random
// file names anyway.
std::string LogWithoutOurChanges(std::string log, const std::string& file_name,
                                 const std::string& added_options);

}  // namespace xprof::tracer
