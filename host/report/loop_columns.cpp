#include "host/report/loop_columns.h"

#include "target/base/text.h"

namespace xprof {
namespace {

Cell FileOfLoop(const Place& at) {
  const std::string& path = at.profile.files[at.loop().statement.back().file]->path;
  return Cell::Text(path.empty() ? kUnknownName : BaseName(path));
}

Cell LineOfLoop(const Place& at) {
  const uint32_t line = at.loop().statement.back().line;
  return line != 0 ? Cell::Count(line) : Cell();
}

Cell DepthOfLoop(const Place& at) { return Cell::Count(at.loop().depth); }

Cell VectorWidthOfCpu(const Place& at) {
  const StreamRecord& machine = at.profile.StreamOf(at.sample).description;
  return machine.vector_set.empty() ? Cell::Unavailable() : Cell::Count(machine.vector_bits);
}

Cell VectorWidthOfLoop(const Place& at) {
  const LoopWork& work = at.loop().work;
  if (work.vectors == LoopWork::Vectors::kUnknown) return Cell::Unavailable();
  return work.vectors == LoopWork::Vectors::kScalable ? VectorWidthOfCpu(at) : Cell::Count(work.vector_bits);
}

Cell PackedShareOfLoop(const Place& at) {
  const LoopWork& work = at.loop().work;
  if (work.vectors == LoopWork::Vectors::kUnknown) return Cell::Unavailable();
  const std::optional<double> percent = work.PackedPercent();
  return percent ? Cell::Percent(*percent) : Cell();
}

Cell InstructionSetOfLoop(const Place& at) {
  return Cell::TextIfAny(std::string(at.loop().work.instruction_set));
}
Cell WhatSlowsLoop(const Place& at) { return Cell::TextIfAny(at.loop().SlowedBy()); }

Cell ModuleOfLoop(const Place& at) {
  return Cell::Text(at.profile.ModuleName(at.profile.functions[at.loop().statement.front().function]));
}

template <Cell (*kValue)(const Place&)>
Cell EmptyOutsideLoops(const Place& at) {
  return at.loop().IsPlaceholder() ? Cell() : kValue(at);
}

template <Cell (*kValue)(const Place&)>
Dimension LoopColumn(std::string_view header) {
  return {.id = DimensionId::kLoop,
          .header = header,
          .basis = Dimension::Basis::kLoop,
          .value = EmptyOutsideLoops<kValue>};
}

Grouping ColumnsNotIn(const Grouping& shown, const std::vector<Dimension>& columns) {
  Grouping added;
  for (const Dimension& column : columns) {
    if (!WouldRepeatTitle(shown, column)) added.push_back(&column);
  }
  return added;
}

}  // namespace

Grouping LoopPlace(const Grouping& shown) {
  static const std::vector<Dimension> columns = {
      LoopColumn<FileOfLoop>(GetDimension(DimensionId::kSourceFile).header),
      LoopColumn<LineOfLoop>(GetDimension(DimensionId::kSourceLine).header)};
  return ColumnsNotIn(shown, columns);
}

Grouping LoopDetails(const Grouping& shown) {
  static const std::vector<Dimension> columns = {
      LoopColumn<DepthOfLoop>("Loop Depth"),
      LoopColumn<VectorWidthOfLoop>("Vector Width"),
      LoopColumn<PackedShareOfLoop>("Packed FP (%)"),
      LoopColumn<InstructionSetOfLoop>("Instruction Set"),
      LoopColumn<VectorWidthOfCpu>("CPU Vector Width"),
      LoopColumn<WhatSlowsLoop>("Slowed By"),
      LoopColumn<ModuleOfLoop>(GetDimension(DimensionId::kModule).header)};
  return ColumnsNotIn(shown, columns);
}

}  // namespace xprof
