// Parses a file of labels for several numbers of classes.
#include "fuzz/fuzzer.h"
#include "tasks/classes/labels.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace plumb;
  for (const std::size_t classes : {1, 2, 3, 10}) {
    const auto labels = tasks::parse_labels({reinterpret_cast<const char*>(data), size}, classes);
    fuzz::require(!labels || labels->names.size() == classes, "each class has a name");
  }
  const auto uncounted = tasks::parse_uncounted_labels({reinterpret_cast<const char*>(data), size});
  fuzz::require(!uncounted || !uncounted->names.empty(), "a list of labels is not empty");
  return 0;
}
