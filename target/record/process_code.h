// The code of one process at one moment: its mappings, and behind those that name no readable ELF file,
// whatever has been recognized there.
#pragma once

#include "target/record/image_table.h"
#include "target/record/task_table.h"

namespace xprof {

class ProcessCode final : public CodeMap {
 public:
  ProcessCode(Process& process, const RecognizedCode::Context& context)
      : space_(process.space), recognized_(process.recognized), context_(context) {}

  void Map(const Mapping& mapping);
  void ReplaceMappings(const std::vector<Mapping>& mappings);

  bool Find(uint64_t address, CodeRegion& region) override;
  // Does not read the unwind data.
  bool Locate(uint64_t address, CodeRegion& region);

 private:
  bool IsUnknown(const CodeRegion& region) const;
  bool IsWorthSearching(const CodeRegion& region, const Mapping& mapping) const;
  bool IsSameFile(const CodeRegion& region, const Mapping& mapping) const;

  AddressSpace& space_;
  RecognizedCode& recognized_;
  const RecognizedCode::Context context_;
};

}  // namespace xprof
