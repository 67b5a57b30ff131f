// Copies the zip archive that may follow a model.
#include <span>
#include <vector>

#include "formats/tflite/attachments.h"
#include "fuzz/fuzzer.h"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace plumb;
  std::vector<std::byte> once(16);
  formats::copy_attachments(std::as_bytes(std::span(data, size)), once);
  fuzz::require(once.size() <= 16 + size, "an archive does not grow");
  return 0;
}
