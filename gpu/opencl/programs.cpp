#include "gpu/opencl/programs.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "gpu/common/handle_table.h"
#include "gpu/common/opencl_info.h"
#include "gpu/opencl/layer.h"
#include "gpu/opencl/line_options.h"
#include "gpu/opencl/prebuilt_code.h"

namespace xprof::tracer {
namespace {

HandleTable<OpenClProgram>& KnownPrograms() { return PerProcess<HandleTable<OpenClProgram>>(); }

// A size of zero, like no sizes at all, means that the part ends with a null character.
std::string JoinSourceParts(cl_uint count, const char** parts, const size_t* sizes) {
  std::string source;
  for (cl_uint index = 0; index < count; ++index) {
    const bool has_size = sizes != nullptr && sizes[index] != 0;
    source.append(parts[index], has_size ? sizes[index] : std::strlen(parts[index]));
  }
  return source;
}

bool MayGetLineTables(cl_context context) {
  const auto devices = QueryList<cl_device_id>(next_layer.clGetContextInfo, context, CL_CONTEXT_DEVICES);
  return !LineOptionsFor(devices).options.empty();
}

// Stores the source in the result. Returns what the runtime is to get in its place.
std::string NameSource(const std::string& source, OpenClProgram& program) {
  SourceRecord record;
  record.name = kRecordedSourcePrefix + program.hash + ".cl";
  record.text = source;
  AskAgent(record);

  LineDirective directive(record.name, source);
  std::string named_source = directive.AddTo(source);
  program.directive = std::move(directive);  // Last, so that a lack of memory leaves the program unchanged.
  return named_source;
}

cl_program CreateProgramWithSource(cl_context context, cl_uint count, const char** parts, const size_t* sizes,
                                   cl_int* error) {
  const bool has_parts = count > 0 && parts != nullptr && std::count(parts, parts + count, nullptr) == 0;
  OpenClProgram program;
  std::string named_source;
  RunIfTracing([&] {
    if (context == nullptr || !has_parts) return;  // The runtime reports those errors.
    const std::string source = JoinSourceParts(count, parts, sizes);
    program.hash = ShortHash(source);
    if (!source.empty() && MayGetLineTables(context)) named_source = NameSource(source, program);
  });

  cl_program handle = nullptr;
  if (program.directive) {
    const char* text = named_source.c_str();
    const size_t size = named_source.size();
    handle = next_layer.clCreateProgramWithSource(context, /*count=*/1, &text, &size, error);
  } else {
    handle = next_layer.clCreateProgramWithSource(context, count, parts, sizes, error);
  }

  if (handle != nullptr) RunIfTracing([&] { RememberProgram(handle, program); });
  return handle;
}

void RememberPrebuilt(cl_program handle, ProgramOrigin origin, const void* bytes, size_t size) {
  RunIfTracing([&] {
    const std::string code(static_cast<const char*>(bytes), size);
    OpenClProgram program;
    program.origin = origin;
    program.hash = ShortHash(code);
    program.came_with_lines = origin == ProgramOrigin::kSpirv ? SpirvHasLines(code) : BinaryHasLines(code);
    RememberProgram(handle, std::move(program));
  });
}

cl_program CreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                                   const size_t* sizes, const unsigned char** binaries, cl_int* statuses,
                                   cl_int* error) {
  cl_program handle =
      next_layer.clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, error);
  if (handle != nullptr) RememberPrebuilt(handle, ProgramOrigin::kBinary, binaries[0], sizes[0]);
  return handle;
}

cl_program CreateProgramWithIl(cl_context context, const void* code, size_t size, cl_int* error) {
  cl_program handle = next_layer.clCreateProgramWithIL(context, code, size, error);
  if (handle != nullptr) RememberSpirv(handle, code, size);
  return handle;
}

// The source as the app gave it, with its final null character. Empty if the runtime's own answer will do.
std::string SourceOfApp(cl_program handle) {
  const auto program = FindProgram(handle);
  if (program == nullptr || !program->directive) return {};

  const std::vector<char> source = QueryList<char>(next_layer.clGetProgramInfo, handle, CL_PROGRAM_SOURCE);
  return program->directive->RemoveFrom({source.begin(), source.end()});
}

cl_int GetProgramInfo(cl_program handle, cl_program_info name, size_t room, void* value, size_t* size) {
  std::string source;
  if (name == CL_PROGRAM_SOURCE) RunEvenIfOff([&] { source = SourceOfApp(handle); });

  if (source.empty()) return next_layer.clGetProgramInfo(handle, name, room, value, size);
  return AnswerQuery(source.data(), source.size(), {room, value, size});
}

// The options or the log, as they would be without us. Nothing if the runtime's own answer will do.
std::optional<std::string> BuildInfoOfApp(cl_program handle, cl_device_id device,
                                          cl_program_build_info name) {
  const auto program = FindProgram(handle);
  if (program == nullptr) return std::nullopt;

  if (name == CL_PROGRAM_BUILD_OPTIONS && !program->added_options.empty()) {
    const bool is_built_for_device =
        !QueryText(next_layer.clGetProgramBuildInfo, handle, device, name).empty();
    if (is_built_for_device) return program->apps_options;
  }
  if (name == CL_PROGRAM_BUILD_LOG && program->directive) {
    const std::string log = QueryText(next_layer.clGetProgramBuildInfo, handle, device, name);
    if (log.empty()) return std::nullopt;
    return LogWithoutOurChanges(log, program->directive->file_name(), program->added_options);
  }
  return std::nullopt;
}

cl_int GetProgramBuildInfo(cl_program handle, cl_device_id device, cl_program_build_info name, size_t room,
                           void* value, size_t* size) {
  std::optional<std::string> text;
  RunEvenIfOff([&] { text = BuildInfoOfApp(handle, device, name); });

  if (!text) return next_layer.clGetProgramBuildInfo(handle, device, name, room, value, size);
  const std::string& answer = *text;
  return AnswerQuery(answer.c_str(), answer.size() + 1, {room, value, size});
}

}  // namespace

std::shared_ptr<OpenClProgram> FindProgram(cl_program handle) { return KnownPrograms().Find(handle); }

void RememberProgram(cl_program handle, OpenClProgram program) {
  KnownPrograms().Set(handle, std::move(program));
}

void RememberSpirv(cl_program handle, const void* code, size_t size) {
  RememberPrebuilt(handle, ProgramOrigin::kSpirv, code, size);
}

KernelBuild BuildOfProgram(cl_program handle) {
  KernelBuild build;
  const auto program = FindProgram(handle);
  if (program == nullptr) return build;

  build.hash = ShortHash(program->hash + program->apps_options);
  build.options = program->apps_options;
  return build;
}

void HookPrograms(cl_icd_dispatch& layer) {
  layer.clCreateProgramWithSource = CreateProgramWithSource;
  layer.clCreateProgramWithBinary = CreateProgramWithBinary;
  layer.clCreateProgramWithIL = CreateProgramWithIl;
  layer.clGetProgramInfo = GetProgramInfo;
  layer.clGetProgramBuildInfo = GetProgramBuildInfo;
}

}  // namespace xprof::tracer
