// level_zero_stalls SPIRV ELF: runs the kernels of five_kernels.cl, and saves their debug information.
#include <level_zero/zet_api.h>

#include "five_kernels.h"
#include "level_zero_gpu.h"

static void save_debug_information(const struct gpu* gpu, const char* path) {
  size_t size = 0;
  OK(zetModuleGetDebugInfo(gpu->module, ZET_MODULE_DEBUG_INFO_FORMAT_ELF_DWARF, &size, NULL));
  uint8_t* bytes = malloc(size);
  OK(zetModuleGetDebugInfo(gpu->module, ZET_MODULE_DEBUG_INFO_FORMAT_ELF_DWARF, &size, bytes));
  save_file(path, bytes, size);
  free(bytes);
}

int main(int count, char** arguments) {
  if (count != 3) return 2;
  OK(zeInit(0));
  const struct gpu gpu = open_gpu(first_driver(), 0, arguments[1]);
  ze_command_list_handle_t list = make_immediate_list(&gpu, kInOrder);
  for (int index = 0; index < kKernelCount; ++index) {
    ze_kernel_handle_t kernel = make_kernel(&gpu, kKernelNames[index]);
    for (int run = 0; run < kRunsOfEach; ++run) launch(list, kernel, kGroupsOfFirst + index, NULL);
  }
  wait_for_list(list);
  save_debug_information(&gpu, arguments[2]);
  return 0;
}
