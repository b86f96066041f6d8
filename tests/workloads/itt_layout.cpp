// Compiles only if the collector's structures match those in Intel's own headers.
#include <ittnotify.h>
#include <jitprofiling.h>

#include <cstddef>

#include "../../target/inject/itt/itt_abi.h"

using namespace xprof::tracer;

#define SAME_SIZE(ours, intels) static_assert(sizeof(ours) == sizeof(intels), #ours)
#define SAME_FIELD(ours, our_field, intels, intels_field) \
  static_assert(offsetof(ours, our_field) == offsetof(intels, intels_field), #ours "::" #our_field)

SAME_SIZE(IttId, __itt_id);
SAME_SIZE(IttDomain, __itt_domain);
SAME_FIELD(IttDomain, is_enabled, __itt_domain, flags);
SAME_FIELD(IttDomain, name, __itt_domain, nameA);
SAME_SIZE(IttStringHandle, __itt_string_handle);
SAME_FIELD(IttStringHandle, name, __itt_string_handle, strA);

SAME_SIZE(JitLine, LineNumberInfo);
SAME_FIELD(JitLine, end_offset, LineNumberInfo, Offset);
SAME_FIELD(JitLine, line, LineNumberInfo, LineNumber);

#define SAME_METHOD(ours, intels)                         \
  SAME_FIELD(ours, name, intels, method_name);            \
  SAME_FIELD(ours, address, intels, method_load_address); \
  SAME_FIELD(ours, size, intels, method_size);            \
  SAME_FIELD(ours, line_count, intels, line_number_size); \
  SAME_FIELD(ours, lines, intels, line_number_table);     \
  SAME_FIELD(ours, source_file, intels, source_file_name)

SAME_METHOD(JitMethodV1, iJIT_Method_Load);
SAME_METHOD(JitMethodV2, iJIT_Method_Load_V2);
SAME_METHOD(JitMethodV2, iJIT_Method_Load_V3);

static_assert(int{kJitMethodLoad} == iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED);
static_assert(int{kJitMethodUpdate} == iJVM_EVENT_TYPE_METHOD_UPDATE);
static_assert(int{kJitMethodLoadV2} == iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V2);
static_assert(int{kJitMethodLoadV3} == iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V3);
static_assert(int{kJitSamplingOn} == iJIT_SAMPLING_ON);

int main() { return 0; }
