#include <link.h>

#include "tests/support/expectations.h"

namespace retort::testing {
namespace {

// third_party/onednn.cmake says why.
TEST(Linking, LoadsLibTorchBeforeOnednn) {
  std::string loaded;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t /*size*/, void* names) {
        *static_cast<std::string*>(names) += library->dlpi_name;
        return 0;
      },
      &loaded);
  EXPECT_LT(loaded.find("libtorch_cpu.so"), loaded.find("libdnnl.so"));
}

}  // namespace
}  // namespace retort::testing
