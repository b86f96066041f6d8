// Builds programs with line tables, and hides that from the app.
#include <algorithm>

#include "gpu/common/handle_table.h"
#include "gpu/opencl/line_options.h"
#include "target/base/text.h"

namespace xprof {
namespace {

using Notify = void(CL_CALLBACK*)(cl_program, void*);

struct Program {
  std::string hash;
  // A #line directive before the source. Runtimes name the source after a file that is gone, or by a number.
  std::string preface;
  std::string name;
  size_t preface_at = 0;
  std::string added_options;  // With their leading space.
  std::string own_options;
  bool is_binary = false;
};

HandleTable<Program>& Programs() { return PerProcess<HandleTable<Program>>(); }

std::vector<cl_device_id> DevicesOf(cl_program program, cl_uint count, const cl_device_id* devices) {
  if (devices != nullptr) return {devices, devices + count};
  return InfoList<cl_device_id>(next.clGetProgramInfo, program, CL_PROGRAM_DEVICES);
}

void ReplaceAll(std::string& text, const std::string& from, const std::string& to) {
  for (size_t at = 0; !from.empty() && (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
}

cl_program CreateWithSource(cl_context context, cl_uint count, const char** parts, const size_t* sizes,
                            cl_int* error) {
  Program made;
  std::string source;
  const bool is_valid =
      context != nullptr && count > 0 && parts != nullptr && std::count(parts, parts + count, nullptr) == 0;
  Guarded([&] {
    if (!is_valid) return;
    for (cl_uint part = 0; part < count; ++part)
      source.append(parts[part],
                    sizes != nullptr && sizes[part] != 0 ? sizes[part] : std::strlen(parts[part]));
    made.hash = ShortHash(source);
    if (source.empty() ||
        RecipeFor(InfoList<cl_device_id>(next.clGetContextInfo, context, CL_CONTEXT_DEVICES)).options.empty())
      return;
    made.name = "program-" + made.hash + ".cl";
    AskAgent(SourceRecord{made.name, "", source});
    made.preface_at = StartsWith(source, "\xef\xbb\xbf") ? 3 : 0;
    source.insert(made.preface_at, "#line 1 \"" + made.name + "\"\n");
    made.preface = "#line 1 \"" + made.name + "\"\n";
  });
  const char* text = source.c_str();
  const size_t size = source.size();
  cl_program program = made.preface.empty()
                           ? next.clCreateProgramWithSource(context, count, parts, sizes, error)
                           : next.clCreateProgramWithSource(context, 1, &text, &size, error);
  if (program != nullptr) Guarded([&] { Programs().Set(program, made); });
  return program;
}

void RememberBinary(cl_program program, const void* bytes, size_t size) {
  if (program == nullptr) return;
  Guarded([&] {
    Programs().Set(program, {ShortHash({static_cast<const char*>(bytes), size})})->is_binary = true;
  });
}

cl_program CreateWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                            const size_t* sizes, const unsigned char** binaries, cl_int* statuses,
                            cl_int* error) {
  cl_program program =
      next.clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, error);
  if (program != nullptr) RememberBinary(program, binaries[0], sizes[0]);
  return program;
}

cl_program CreateWithIl(cl_context context, const void* il, size_t size, cl_int* error) {
  cl_program program = next.clCreateProgramWithIL(context, il, size, error);
  RememberBinary(program, il, size);
  return program;
}

void AnnounceCode(cl_program program) {
  Guarded([&] {
    for (cl_device_id device : DevicesOf(program, 0, nullptr)) {
      if (IsCpu(device)) AnnounceGeneratedCode(device);
    }
  });
}

// One call of clBuildProgram or clCompileProgram.
class Build {
 public:
  Build(const char* call, cl_program program, const char* options)
      : call_(call), program_(program), options_(options) {}

  // `trial` says what is particular to the call.
  void Plan(const std::vector<cl_device_id>& devices, TrialRequest trial) {
    known_ = Programs().Find(program_);
    if (!known_ || devices.empty()) return;
    known_->own_options = options_ != nullptr ? options_ : "";
    known_->added_options.clear();
    const LineRecipe recipe = RecipeFor(devices);
    if (known_->is_binary && HasFlag(kTraceKernelLines) && IsCpu(devices[0])) {
      return Note(
          "An OpenCL program was loaded from a binary, so its kernels have source lines only if that binary "
          "was built with "
          "them. If the app caches its kernels, empty that cache.");
    }
    if (!recipe.why_not.empty()) Note(recipe.why_not);
    if (recipe.options.empty() || known_->preface.empty()) return;
    if (HasFlag(kTraceUnoptimized))
      Note("Kernels were built without optimisation, so they ran slower than they do unprofiled.",
           Severity::kWarning);
    with_lines_ = known_->own_options + " " + recipe.options;
    trial.source = InfoText(next.clGetProgramInfo, program_, CL_PROGRAM_SOURCE);
    trial.options = with_lines_;
    trouble_ = TryBuildElsewhere(recipe, std::move(trial));
    if (trouble_.empty() && IsTracing()) known_->added_options = " " + recipe.options;
  }

  // The build is made to block, so that it can be timed and repeated; then the app's callback is called.
  template <typename Call>
  cl_int Run(Call call, Notify notify, void* user_data) {
    if (!known_ || (notify == nullptr && user_data != nullptr)) return call(options_, notify, user_data);
    const auto build = [&](const char* options) {
      return TimeCall(call_, kBuild, [&] { return call(options, nullptr, nullptr); });
    };
    cl_int status = known_->added_options.empty() ? CL_INVALID_VALUE : build(with_lines_.c_str());
    if (status != CL_SUCCESS) {
      if (!known_->added_options.empty()) trouble_ = CompilerTrouble("fails");
      known_->added_options.clear();
      status = build(options_);
    }
    if (status == CL_SUCCESS) {
      if (!trouble_.empty()) Guarded([&] { Note(trouble_, Severity::kWarning); });
      AnnounceCode(program_);
    }
    const bool has_begun =
        status == CL_SUCCESS || status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE;
    if (notify != nullptr && has_begun) notify(program_, user_data);
    return status;
  }

 private:
  const char* call_;
  cl_program program_;
  const char* options_;
  std::shared_ptr<Program> known_;
  std::string with_lines_;
  std::string trouble_;
};

cl_int BuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                    Notify notify, void* user_data) {
  Build build("clBuildProgram", program, options);
  if (program != nullptr) Guarded([&] { build.Plan(DevicesOf(program, count, devices), TrialRequest()); });
  return build.Run([&](const char* text, Notify then,
                       void* data) { return next.clBuildProgram(program, count, devices, text, then, data); },
                   notify, user_data);
}

TrialRequest TrialOfCompile(cl_uint header_count, const cl_program* headers, const char** header_names) {
  TrialRequest trial;
  trial.only_compiles = true;
  for (cl_uint index = 0; headers != nullptr && header_names != nullptr && index < header_count; ++index) {
    if (header_names[index] == nullptr) continue;
    trial.headers.push_back(
        {header_names[index], InfoText(next.clGetProgramInfo, headers[index], CL_PROGRAM_SOURCE)});
  }
  return trial;
}

cl_int CompileProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      cl_uint header_count, const cl_program* headers, const char** header_names,
                      Notify notify, void* user_data) {
  Build build("clCompileProgram", program, options);
  if (program != nullptr)
    Guarded([&] {
      build.Plan(DevicesOf(program, count, devices), TrialOfCompile(header_count, headers, header_names));
    });
  const auto compile = [&](const char* text, Notify then, void* data) {
    return next.clCompileProgram(program, count, devices, text, header_count, headers, header_names, then,
                                 data);
  };
  return build.Run(compile, notify, user_data);
}

cl_program LinkProgram(cl_context context, cl_uint count, const cl_device_id* devices, const char* options,
                       cl_uint input_count, const cl_program* inputs, Notify notify, void* user_data,
                       cl_int* error) {
  cl_program program = TimeCall("clLinkProgram", kBuild, [&] {
    return next.clLinkProgram(context, count, devices, options, input_count, inputs, notify, user_data,
                              error);
  });
  if (program == nullptr) return nullptr;
  Guarded([&] {
    std::string parts;
    for (cl_uint input = 0; input < input_count; ++input) {
      if (const auto known = Programs().Find(inputs[input])) parts += known->hash + known->own_options;
    }
    Programs().Set(program, {ShortHash(parts)})->own_options = options != nullptr ? options : "";
  });
  AnnounceCode(program);
  return program;
}

cl_int GetProgramInfo(cl_program program, cl_program_info name, size_t room, void* value, size_t* size) {
  const auto known = name == CL_PROGRAM_SOURCE ? Programs().Find(program) : nullptr;
  std::vector<char> source;
  if (known && !known->preface.empty()) source = InfoList<char>(next.clGetProgramInfo, program, name);
  if (source.empty() || source.size() < known->preface_at + known->preface.size())
    return next.clGetProgramInfo(program, name, room, value, size);
  const auto start = source.begin() + static_cast<ptrdiff_t>(known->preface_at);
  source.erase(start, start + static_cast<ptrdiff_t>(known->preface.size()));
  return Answer(source.data(), source.size(), room, value, size);
}

// As near as can be to what Intel's runtime logs without line tables. PoCL's log has random file names
// anyway.
std::string PlainLog(std::string log, const Program& known) {
  const std::string remark = "remark: " + known.name;
  for (size_t at = 0; (at = log.find(remark, at)) != std::string::npos; ++at) {
    log.replace(at, log.find(": ", at + remark.size()) - at, "remark: <unknown>:0:0");
  }
  ReplaceAll(log, known.name, "1");
  ReplaceAll(log, known.added_options, "");
  return log;
}

cl_int GetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name, size_t room,
                           void* value, size_t* size) {
  const auto known = Programs().Find(program);
  const bool is_altered =
      known && (name == CL_PROGRAM_BUILD_OPTIONS ? !known->added_options.empty()
                                                 : name == CL_PROGRAM_BUILD_LOG && !known->preface.empty());
  const std::string real = is_altered ? InfoText(next.clGetProgramBuildInfo, program, device, name) : "";
  if (real.empty()) return next.clGetProgramBuildInfo(program, device, name, room, value, size);
  const std::string text = name == CL_PROGRAM_BUILD_LOG ? PlainLog(real, *known) : known->own_options;
  return Answer(text.c_str(), text.size() + 1, room, value, size);
}

}  // namespace

std::vector<Label> BuildLabels(cl_program program) {
  const auto known = Programs().Find(program);
  if (!known) return {};
  return {{"build", ShortHash(known->hash + known->own_options)}, {"options", known->own_options}};
}

void HookPrograms(cl_icd_dispatch& layer) {
  layer.clCreateProgramWithSource = CreateWithSource;
  layer.clCreateProgramWithBinary = CreateWithBinary;
  layer.clCreateProgramWithIL = CreateWithIl;
  layer.clBuildProgram = BuildProgram;
  layer.clCompileProgram = CompileProgram;
  layer.clLinkProgram = LinkProgram;
  layer.clGetProgramInfo = GetProgramInfo;
  layer.clGetProgramBuildInfo = GetProgramBuildInfo;
}

}  // namespace xprof
